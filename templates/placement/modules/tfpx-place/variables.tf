variable "guests" {
  description = "The guests to place. Give each the vmid that its resource has: by name alone, a renamed guest looks new."
  type = map(object({
    vmid       = optional(number)
    name       = optional(string)
    memory_mb  = optional(number)
    candidates = optional(list(string))
    group      = optional(string)
    storage    = optional(string)
    spread     = optional(string)
  }))
  nullable = false

  validation {
    condition     = alltrue([for guest in var.guests : guest.vmid != null || guest.name != null])
    error_message = "Each guest needs a vmid or a name."
  }
}

variable "candidates" {
  description = "The nodes that a new guest may go to, unless it names its own."
  type        = list(string)
  default     = null
}

variable "group" {
  description = "The HA group or node-affinity rule that a new guest follows, unless it names its own."
  type        = string
  default     = null
}

variable "storage" {
  description = "A storage that a new guest's node must have active, unless it names its own."
  type        = string
  default     = null
}

variable "min_free_memory_mb" {
  description = "What a node must still have free once it has a new guest and its memory_mb."
  type        = number
  default     = null
}

variable "wait_seconds" {
  description = "How long a plan waits for a guest that is between nodes, before it takes the node where it is listed. 12 by default."
  type        = number
  default     = null
}

variable "cluster" {
  description = "Which cluster to ask and how to trust it, where tfpx cannot find that out. It is stored in state, so it takes no credentials."
  type = object({
    endpoints    = optional(list(string))
    insecure     = optional(bool)
    ca_file      = optional(string)
    fingerprints = optional(list(string))
  })
  default  = {}
  nullable = false
}
