import type { Area } from "../page.ts";

export const MIGRATION: Area = {
  heading: "Migrating guests",
  manual: "moving-guests.md",
  pages: {
    "cannot-migrate": {
      title: "A guest cannot move to the node that is written for it.",
      meaning:
        "`tfpx push-nodes` checks each migration before it starts any, and the message names the obstacle. The guard also refuses a plan that would migrate a guest to a node that is down or does not exist.",
      cure: "Remove the obstacle, or write another node. To move the other guests meanwhile, give `tfpx push-nodes` their addresses.",
    },
    "needs-restart": {
      title: "A running container can move only by being restarted.",
      meaning: "PVE has no live migration for containers. It shuts the container down, moves it and starts it again.",
      cure: "If that is acceptable, run `tfpx push-nodes --restart`. Or shut the container down first.",
    },
    "bridge-unchecked": {
      title: "tfpx could not check that the target node has the guest's bridge.",
      meaning: "The credentials do not see the bridge, so a migration may fail for the lack of it.",
      cure: "Grant them `SDN.Audit` on `/sdn`. The role PVEAuditor has it.",
    },
    "not-approved": {
      title: 'The question was not answered with "yes".',
      meaning: "A command that changes the cluster lists its steps and asks first. Nothing was changed.",
      cure: 'Run the command again and answer "yes", or pass `--yes` in a script.',
    },
    "push-failed": {
      title: "A step on the cluster failed, or its result is not known.",
      meaning:
        "`tfpx push-nodes` or `tfpx disk push` says which steps were done, which were not, and which are unknown.",
      cure: "Put right what the message names, and run the same command again. It reads the cluster anew, and does what is left.",
    },
    "push-unrecorded": {
      title: "The cluster was changed, and state does not record that.",
      meaning:
        "A migration or a disk step was carried out, but writing it to state failed or was not safe. An apply would work from the old state.",
      cure: "Put right what the message names, and run the same command again before you apply.",
    },
  },
};
