import type { Area } from "../page.ts";

export const REACHING: Area = {
  heading: "Reaching the state and the cluster",
  manual: "connection.md",
  pages: {
    "no-quorum": {
      title: "The node that answered has no quorum.",
      meaning: "What it says about the guests may be out of date, so tfpx does not act on it.",
      cure: "Restore quorum, or name a node of the majority with `--endpoint`.",
    },
    "not-compared": {
      title: "The guests were not compared with the cluster.",
      meaning:
        "The state or the cluster did not answer `tfpx check` or a hook in time. This is a note, so that you can commit away from the cluster. With `--require-cluster` it is an error.",
      cure: "`tfpx status` says why. `--timeout SECONDS` waits longer, and `tfpx check --offline` does not try.",
    },
    "cluster-not-asked": {
      title: "Something was not checked against the cluster.",
      meaning: "tfpx could not reach the cluster, or could not work out the connection for a block.",
      cure: "Put right what the message names. Run `tfpx diff` before you apply.",
    },
    "state-not-read": {
      title: "A state could not be read.",
      meaning:
        "Either a saved plan was judged without its own state, or another workspace or root module was not searched for the owner of a guest.",
      cure: "Put right what the message names. If the other state may manage guests of this cluster, look there yourself.",
    },
    "not-initialised": {
      title: "The root module needs `init`.",
      meaning: "The binary cannot read the state until the backend and the providers are set up in this directory.",
      cure: "Run `tofu init` or `terraform init` there, or name a state file with `--state`.",
    },
    "not-gated": {
      title: "The clone gate cannot stand between the provider and the cluster.",
      meaning:
        "The gate is the local proxy with which tfpx queues clones. The message says what keeps the provider from using it. `tfpx doctor` shows the same as its check `gate`.",
      cure: "Follow the message. Until then, `tfpx apply` runs with `-parallelism=1`.",
    },
  },
};
