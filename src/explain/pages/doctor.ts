import type { Area } from "../page.ts";

export const DOCTOR: Area = {
  heading: "The checks of `tfpx doctor`",
  manual: "connection.md",
  pages: {
    binary: {
      title: "Whether OpenTofu, Terraform or Terragrunt can be run.",
      meaning: "The line shows the program, its version, and why tfpx chose it.",
      cure: "If it fails, install the program, or name another with `--binary` or `TFPX_BINARY`.",
    },
    configuration: {
      title: "Whether the directory holds a configuration that tfpx can read.",
      meaning: "Without one, the doctor tests only the connection that the flags and the environment give.",
      cure: "Run the doctor in a root module, or name one with `--chdir`. Correct any file that the line names.",
    },
    provider: {
      title: "Which Proxmox provider the root module uses, and its version.",
      meaning: "What a plan does depends on the version. Without a lock file, tfpx has to assume one.",
      cure: "If it warns, run `tofu init` or `terraform init`, and commit `.terraform.lock.hcl`.",
    },
    backend: {
      title: "Where the state is kept.",
      meaning: "The line shows the backend and the workspace that tfpx will use.",
      cure: "If that is not the state that you mean, select another workspace or pass `--state`.",
    },
    state: {
      title: "Whether the state can be read.",
      meaning: "The line shows how many guests it holds, or why reading it failed.",
      cure: "Follow the line's advice. Most often the directory needs `init`, or the backend needs credentials.",
    },
    gate: {
      title: "Whether `tfpx apply` can queue this root module's clones.",
      meaning:
        "It does so with the clone gate, a local proxy between the provider and the cluster. Where that is not possible, it applies with `-parallelism=1`.",
      cure: "If it warns, follow the line's advice.",
    },
    settings: {
      title: "Whether tfpx can work out the connection.",
      meaning: "This line appears when the endpoint or the credentials are missing, or cannot be evaluated.",
      cure: "Pass the variables that `plan` gets, or set `TFPX_ENDPOINT` and `TFPX_API_TOKEN`.",
    },
    endpoint: {
      title: "Which nodes tfpx asks.",
      meaning: "The line shows their URLs, and where the setting came from.",
      cure: "To ask another node, pass `--endpoint` or set `TFPX_ENDPOINT`.",
    },
    credentials: {
      title: "Whose token or password tfpx uses.",
      meaning: "The line shows the holder and where the setting came from, and never the secret.",
      cure: "To use another token, set `TFPX_API_TOKEN`.",
    },
    proxy: {
      title: "A proxy is set for the connection.",
      meaning: "The line shows only where the setting came from, since a proxy's URL may hold a password.",
      cure: "Nothing needs doing, unless the cluster should be reached directly.",
    },
    headers: {
      title: "Extra HTTP headers are set for the connection.",
      meaning: "The line shows only where the setting came from, since the values may be secrets.",
      cure: "Nothing needs doing.",
    },
    tls: {
      title: "Whether an endpoint answers, and its certificate is trusted.",
      meaning:
        "The line warns if the certificate is not verified, or the endpoint has no TLS. One endpoint that works is enough.",
      cure: "Trust the cluster's authority with `--ca-file`. Or compare the fingerprint with `pvenode cert info` on the node, and set `TFPX_FINGERPRINT`.",
    },
    login: {
      title: "Whether PVE accepts the credentials.",
      meaning: "The line shows PVE's version. It warns of a version other than 7, 8 and 9.",
      cure: "If it fails, check the token or the password at the source that the line `credentials` names.",
    },
    api: {
      title: "A request failed after the login had worked.",
      meaning: "The doctor could not finish its checks of quorum and privileges.",
      cure: "Follow the line's advice, and run the doctor again.",
    },
    quorum: {
      title: "Whether the cluster has quorum.",
      meaning: "The line shows how many nodes are online. tfpx does not act on the word of a node without quorum.",
      cure: "If it fails, restore quorum, or name a node of the majority with `--endpoint`.",
    },
    privileges: {
      title: "Whether the credentials may do what each command needs.",
      meaning:
        "There is a line for each group of commands. The role PVEAuditor is enough for reading, except for the true sizes of volumes.",
      cure: "For a command that you use, run the `pveum` commands that the line gives, on any node.",
    },
  },
};
