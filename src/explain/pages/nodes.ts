import type { Area } from "../page.ts";

export const NODES: Area = {
  heading: "Guests that moved",
  manual: "moved-guests.md",
  pages: {
    "node-drift": {
      title: "A guest has moved, and the configuration still names its old node.",
      meaning:
        "HA or a person moved the guest. Depending on the provider, the next plan destroys the guest, creates a second one, migrates it back or fails.",
      cure: "Run `tfpx sync-nodes`, which writes the new node into the configuration and the state. To bring the guest back instead, run `tfpx push-nodes --home`.",
    },
    "state-behind": {
      title: "The configuration is right about a guest's node, and state is out of date.",
      meaning:
        "This is usual after `tfpx sync-nodes --config-only`, and is then a warning. It is more serious for a guest that floats or that `place` placed, if the plan does not follow the move by itself. Then `tfpx check --require-cluster` makes it a finding.",
      cure: "Run `tfpx sync-nodes` before the next apply.",
    },
    "deliberate-move": {
      title: "The configuration names another node than state and cluster do.",
      meaning:
        "Someone changed the node in the configuration, or this checkout lacks the commit that followed the guest's last move. The plan would destroy the guest, or cannot move it.",
      cure: "If you meant to move the guest, run `tfpx push-nodes`. If the checkout is behind, pull. To keep the guest where it is, run `tfpx sync-nodes --prefer cluster ADDRESS`.",
    },
    conflict: {
      title: "Configuration, state and cluster name three different nodes.",
      meaning:
        "The node was changed in the configuration, and the guest has also moved on the cluster. tfpx cannot tell which of the two you want.",
      cure: "Run `tfpx push-nodes ADDRESS` to move the guest to the configuration's node. Or run `tfpx sync-nodes --prefer cluster ADDRESS` to keep it where it is.",
    },
    "node-unknown": {
      title: "tfpx cannot work out which node the configuration names.",
      meaning:
        "The node depends on a value that this run does not have, most often a variable. Without it, tfpx cannot say what the plan would do.",
      cure: "Give tfpx the `--var-file`, the `--var` and the workspace that `plan` gets.",
    },
    "not-configured": {
      title: "A guest has moved, and is no longer in the configuration.",
      meaning:
        "The plan would destroy it. Either you removed its block, or this run lacks the variable file that declares it.",
      cure: "Give tfpx the variable files that `plan` gets. If you did remove the guest, `tfpx sync-nodes --prefer cluster ADDRESS` repairs its state.",
    },
    "node-down": {
      title: "A guest's node is down.",
      meaning:
        "The guest has not been recovered onto another node, so there is no move to follow yet. `tfpx check` also says this of a guest that is to be created on a node that is down.",
      cure: "If HA manages the guest, `tfpx sync-nodes --wait 300` waits for the recovery. Otherwise bring the node back or recover the guest yourself, and run tfpx again. For a new guest, choose a node that is up.",
    },
    "no-such-node": {
      title: "A guest is to be created on a node that the cluster lacks.",
      meaning: "The name may be misspelt, or the node may have been removed. The apply would fail.",
      cure: "Write one of the nodes that the message lists.",
    },
    "file-node-down": {
      title: "A file that Terraform manages is on a node that is down.",
      meaning:
        "The provider asks that node about the snippet, image or template. So the plan fails, or it fetches the file again.",
      cure: "If the file is on shared storage, `tfpx sync-nodes` points it at a node that is up. Otherwise do not apply until the node is back. The message says what to do if the node is gone for good.",
    },
    "file-replaces-guests": {
      title: "The plan would replace a file, and with it the guests that use it.",
      meaning:
        "The file's node is down, or was changed in the configuration. A guest that takes the file's id is destroyed and created again when the file is.",
      cure: "Do not apply. The message says what spares the guests: `tfpx sync-nodes`, the file's old node, or `ignore_changes` for the argument that takes the id.",
    },
    "left-behind": {
      title: "A guest's firewall or replication job still names the guest's old node.",
      meaning:
        "The plan can fail on such a resource, or replace it. `tfpx check` makes this a finding only with `--require-cluster`, since it concerns the cluster and not the commit.",
      cure: "Run `tfpx sync-nodes` once the guest is on a node that is up. PVE can take a minute to turn a replication job round.",
    },
    "needs-node": {
      title: "A resource or a data source needs a node that is down.",
      meaning:
        "It belongs to the node itself, or asks that node a question. So the plan fails even when every guest has been followed. `tfpx check` makes this a finding only with `--require-cluster`.",
      cure: "Point a data source at a node that is up. Leave a node's own resource out of the plan with `-target`, or with OpenTofu's `-exclude`, until the node is back.",
    },
    "pin-hides-value": {
      title: "A pin overrides a node that you have changed since.",
      meaning:
        "A pin is an entry of `tfpx_pins` that overrides a value for one guest. While it is there, the new node in the configuration has no effect on this guest.",
      cure: "Run `tfpx sync-nodes --unpin ADDRESS` to let the new value apply.",
    },
    unpinned: {
      title: "Without its pin, the configuration names another node for the guest.",
      meaning:
        "You removed the pin with `--unpin`. The message says what the plan would now do. It is a warning if that is harmless.",
      cure: "If the plan would harm the guest, run `tfpx push-nodes` before you apply, or bring the pin back with `tfpx undo`.",
    },
    "reads-placed-node": {
      title: "A resource reads the node of a placed guest, and that guest has moved.",
      meaning:
        "The modules of `tfpx init placement` follow the guest by themselves. Whatever else reads its node gets the new value too, so the plan changes it.",
      cure: "To keep that resource as it is, add the argument to its `ignore_changes`.",
    },
    "floats-too": {
      title: "Other guests of the same block now float as well.",
      meaning:
        "A guest floats when its block ignores changes to its node. `ignore_changes` applies to every instance of a block, so `--float` reaches more guests than you named.",
      cure: "Nothing needs doing. A new node in the configuration no longer moves these guests either.",
    },
    "stranded-file": {
      title: "A guest needs a file that its new node lacks.",
      meaning: "The file is on the old node's local storage. The guest cannot start on its new node without it.",
      cure: "Copy the file to the new node, or keep it on shared storage.",
    },
    "stranded-template": {
      title: "A rebuild of this guest would not find its template.",
      meaning:
        "The guest has moved, and its template or image has not. That matters only when the guest is next replaced.",
      cure: "Copy the file to the new node, or keep it on shared storage. For a clone, name the template's node when you next rebuild the guest, since doing so now would replace it.",
    },
    "replication-flipped": {
      title: "A guest's replication job now runs the other way.",
      meaning:
        "PVE turns a job round when its guest moves to the job's target. This state does not manage the job, so tfpx has not followed it.",
      cure: "If another root module manages the job, follow it there too, or that module's plan replaces it.",
    },
    "id-changes": {
      title: "Another resource reads an id that contains the guest's node.",
      meaning:
        "The id changes at the next refresh, whatever the configuration says. So the plan may change the resources that read it.",
      cure: "Look for those resources in the plan. They avoid this by reading the VMID instead.",
    },
  },
};
