# Pins hold resources where they were moved outside Terraform. `tfpx sync-nodes` keeps this file.

variable "tfpx_pins" {
  description = "Values that override the configuration for single instances. Kept by tfpx."
  type        = any
  default     = {}
}
