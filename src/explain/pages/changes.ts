import type { Area } from "../page.ts";

export const CHANGES: Area = {
  heading: "Writing a change",
  manual: "safety.md",
  pages: {
    "no-safe-edit": {
      title: "tfpx found no edit that changes only what it should.",
      meaning:
        "tfpx proves each edit by evaluating the configuration again. Here every edit would change something else, or the text is not yours to edit, as in a remote module. It left this guest's text as it is.",
      cure: "Make the edit that the message describes yourself, and run tfpx again.",
    },
    "side-effects": {
      title: "The edit would also change another resource.",
      meaning:
        "That resource reads the value that changes, such as the guest's node. The next plan would update or replace it.",
      cure: "Look at the resources that the message names. If their change is harmless, pass `--allow-side-effects`. If it would move another guest, give that guest a node of its own.",
    },
    "changed-meanwhile": {
      title: "The cluster changed, or stopped answering, while tfpx was running.",
      meaning: "What tfpx read at the start may no longer hold. For example, the guest has moved again.",
      cure: "Run the command that the message gives before you apply.",
    },
    "unfinished-change": {
      title: "An earlier change was cut short, and is not settled.",
      meaning:
        "The journal in `.tfpx/` shows a change that began, and tfpx cannot tell yet whether the backend stored its state.",
      cure: "Put right what the message names, and run the same command again. The message also says how to settle the change yourself.",
    },
    "lock-left": {
      title: "The backend did not release the state's lock.",
      meaning: "Until it is released, no other run can lock the state.",
      cure: "Make sure that no run is still using the state. Then run the `force-unlock` that the message gives.",
    },
    "verify-failed": {
      title: "The real plan of `--verify` is not as it should be.",
      meaning:
        "The plan failed, still differs in what was edited, or holds something that follows from a change on the cluster. The message says whether the change was kept or undone.",
      cure: "Read the plan. Apply it only with `tfpx apply`, which refuses to lose a guest unasked.",
    },
    "other-changes": {
      title: "The plan holds other changes, which tfpx has not judged.",
      meaning: "They may be your own edits, or side effects that you allowed.",
      cure: "Read the plan before you apply it.",
    },
    "proof-failed": {
      title: "A saved change is no longer safe.",
      meaning:
        "`tfpx apply-patch` proves a change again before it makes it. With these variables, or on today's cluster, the proof fails.",
      cure: "Pass the variables that the change was saved with, or run the command that saved it again.",
    },
    "moved-again": {
      title: "A guest has moved since the change was saved.",
      meaning: "The saved change would write a node that the guest has left.",
      cure: "Run `tfpx sync-nodes` again.",
    },
    "disks-changed-again": {
      title: "A guest's disks have changed since the change was saved.",
      meaning: "The saved change describes disks that the guest no longer has in that form.",
      cure: "Run `tfpx disk patch` again.",
    },
    "settings-changed-again": {
      title: "A guest's settings have changed since the change was saved.",
      meaning: "The saved change would write values that the guest no longer has.",
      cure: "Run `tfpx sync` again.",
    },
  },
};
