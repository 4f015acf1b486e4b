variable "vmid" {
  description = "The source's VMID. Unlike its name, this can still be found while its node is down."
  type        = number
  default     = null
}

variable "name" {
  description = "The source's name."
  type        = string
  default     = null
}

variable "tag" {
  description = "One of the source's tags."
  type        = string
  default     = null
}

variable "template" {
  description = "Whether the source is a template; null accepts either. Clones inherit tags, so this is true by default."
  type        = bool
  default     = true
}

variable "prefer_node" {
  description = "Where several nodes have a copy, the node whose copy to take."
  type        = string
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
