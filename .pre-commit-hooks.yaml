# `verbose` shows the note that the cluster was out of reach, which a hook that passes would otherwise keep to itself.
- id: tfpx-check
  name: tfpx check
  description: Finds what would cost a Proxmox guest, and guests that have moved.
  entry: tfpx check
  language: node
  files: \.(tf|tofu|tfvars)(\.json)?$|\.hcl$
  exclude: (^|/)\.(terraform|terragrunt-cache|terragrunt-stack)/|\.(pkr|pkrvars|nomad|tflint|tftest)\.hcl$
  require_serial: true
  verbose: true

- id: tfpx-sync-nodes
  name: tfpx sync-nodes
  description: Runs `tfpx sync-nodes --config-only` in the root modules that use the files.
  entry: tfpx hook sync-nodes
  language: node
  files: \.(tf|tofu|tfvars)(\.json)?$|\.hcl$
  exclude: (^|/)\.(terraform|terragrunt-cache|terragrunt-stack)/|\.(pkr|pkrvars|nomad|tflint|tftest)\.hcl$
  require_serial: true
  verbose: true
