repos:
  - repo: local
    hooks:
      - id: tfpx-check
        name: tfpx check
        entry: tfpx check
        language: system
        files: \.(tf|tofu|tfvars)(\.json)?$|\.hcl$
        exclude: (^|/)\.(terraform|terragrunt-cache|terragrunt-stack)/|\.(pkr|pkrvars|nomad|tflint|tftest)\.hcl$
        require_serial: true
        verbose: true
