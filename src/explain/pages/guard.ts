import type { Area } from "../page.ts";

export const GUARD: Area = {
  heading: "What the guard finds in a plan",
  manual: "guard.md",
  pages: {
    "replaced-by-node": {
      title: "The plan would replace a guest because of its node.",
      meaning:
        "The guest has moved, or its node was changed in the configuration. A new node is never taken as a wish for a new guest. Nor is a new node in its `clone` block, or a template that is chosen by the node.",
      cure: "Run `tfpx sync-nodes` to follow the guest, or `tfpx push-nodes` to move it. For the `clone` block or the template, add the `ignore_changes` that the message gives.",
    },
    "replaced-by-disks": {
      title: "The plan would replace a guest because of its disks or mount points.",
      meaning: "This provider cannot make such a change in place, so it would destroy the guest with all its data.",
      cure: "Run the command that the message gives. `tfpx disk patch` adopts a change made on the cluster, and `tfpx disk push` carries out your own.",
    },
    "replaced-by-file": {
      title: "The plan would replace a guest because a file that it uses is replaced.",
      meaning: "The image changed at its source, is on a node that is down, or is given another node.",
      cure: "Follow the message. It names `overwrite = false` for an image that changed, `tfpx sync-nodes` for a node that is down, or `ignore_changes` for the argument that takes the file's id.",
    },
    "replaced-by-drift": {
      title: "The plan would replace a guest because a setting changed on the cluster.",
      meaning: "The provider can take this setting back only by creating the guest again.",
      cure: "Write the guest's new value into its block, or add the argument to `ignore_changes`.",
    },
    "replaced-by-input": {
      title: "The plan would replace a guest because a value changed with no edit.",
      meaning:
        "The value comes from outside your configuration, such as a data source that now gives another answer, or a file outside the repository.",
      cure: "Add the argument to `ignore_changes`. If you do want a new guest, pass `--allow ADDRESS`.",
    },
    "replaced-by-trigger": {
      title: "The plan would replace a guest through `replace_triggered_by`.",
      meaning: "No edit of yours is behind the trigger. The message traces it to its source.",
      cure: "To keep the guest, take that trigger out of `replace_triggered_by` until the change has been applied.",
    },
    "replaced-after-import": {
      title: "The plan would replace a guest because an import left arguments out of state.",
      meaning: "The provider cannot read back arguments such as `clone`, so the plan takes them for new.",
      cure: "Run `tfpx relink ADDRESS`, or the commands that the message gives, to put them into state.",
    },
    "dependent-replaced": {
      title: "The plan would replace another provider's resource because a guest drifted.",
      meaning:
        "For example, a `terraform_data` that runs a bootstrap reads the guest's node, and the guest has moved. No edit asks for it to run again.",
      cure: "Follow the message, which says how to adopt the drift or which `ignore_changes` to add.",
    },
    "index-shifted": {
      title: "A list under `count` has shifted.",
      meaning:
        "An element was added or removed in the middle. Guests would be overwritten with one another's settings, or destroyed.",
      cure: "Run `tfpx relink`, or the `state mv` commands that the message gives, to let state follow the new order. Or put the list back, and add guests only at its end. With `for_each` this cannot happen.",
    },
    "removed-by-input": {
      title: "The plan would destroy a guest or detach a disk that no edit removed.",
      meaning: "Its key came from outside your configuration, such as a data source, which no longer gives it.",
      cure: "Bring that value back, or write it in the configuration.",
    },
    "checkout-behind": {
      title: "The plan would undo what a commit on another branch made.",
      meaning:
        "Git knows a branch that declares this guest or disk, and this checkout lacks that commit. A colleague may have applied it.",
      cure: "If that branch is what was last applied, merge it and plan again.",
    },
    "variable-file-missing": {
      title: "The plan was made without a variable file that describes this guest.",
      meaning: "Without that file, the plan destroys or replaces the guest.",
      cure: "Plan again with the `-var-file` that the message names.",
    },
    "duplicate-guest": {
      title: "The plan would create a guest that exists.",
      meaning:
        "The guest has moved out of the provider's sight, is missing from state, or was restored under another VMID. With Telmate before 3.0.2-rc05, any guest with the new VM's name counts, since the provider would overwrite it.",
      cure: "Follow the message. It names `tfpx sync-nodes`, `tfpx relink` or `tfpx import`, or asks for another VMID or name.",
    },
    "forgotten-guest": {
      title: "The apply would take a guest out of state, although it exists.",
      meaning:
        "The provider looked for the guest where it no longer is. After `-refresh-only` the next plan would create a duplicate, so that is refused. Otherwise it is a warning that the guest will not be destroyed.",
      cure: "To keep managing the guest, run the command that the message gives, most often `tfpx sync-nodes`. If the guest should go, destroy it in PVE.",
    },
    namesake: {
      title: "A new guest has the name of a guest that is not in state.",
      meaning:
        "PVE allows that, so it is only a warning. But if the state was lost, the existing guest may be the one that this block means.",
      cure: "If it is, answer no, and give the block that guest's VMID.",
    },
    "detached-disk": {
      title: "The plan would detach a disk that has no block.",
      meaning: "The disk was added outside Terraform. The plan may show only an update in place.",
      cure: "Run `tfpx disk patch`, or follow the message for a volume that is another VMID's.",
    },
    "blank-volume": {
      title: "The plan would put an empty volume in the place of a disk.",
      meaning: "The plan shows an update in place, but the provider would detach the disk and attach a new one.",
      cure: "Run the command that the message gives, most often `tfpx disk patch`.",
    },
    "shared-volume": {
      title: "The plan would attach one volume to two slots.",
      meaning: "A new disk's block stands before an old one, and the provider gives it the old one's volume.",
      cure: "Run `tfpx disk push`, or move the new block to the end.",
    },
    "replaced-volume": {
      title: "The plan would swap a `proxmox_lxc_disk` for an empty one.",
      meaning: "Its container has moved, or an argument that replaces the volume has changed.",
      cure: "After a move, run `tfpx sync-nodes`. Otherwise give the argument the value that the volume has now.",
    },
    "stale-plan": {
      title: "The plan is out of date.",
      meaning: "Since it was made, a guest has moved or gone, or its node has gone down.",
      cure: "Plan again. If the guest has moved, run `tfpx sync-nodes` first.",
    },
    "cannot-rebuild": {
      title: "The plan would destroy a guest, and then fail to create it.",
      meaning:
        "For example, its node is down, its new VMID is taken, its template cannot be reached, or a storage is not available.",
      cure: "Put right what the message names, and plan again.",
    },
    "cannot-create": {
      title: "The plan would create a guest or a file on a node that is down or does not exist.",
      meaning: "The apply would fail half-way.",
      cure: "Wait for the node, or choose another.",
    },
    "restarts-guest": {
      title: "The plan would take a running guest down, and `--no-restart` forbids that.",
      meaning: "The message names the change that needs the stop or the restart.",
      cure: "If the plan only takes back a change made on the cluster, run `tfpx sync` and plan again. When the guest may go down, pass `--allow ADDRESS`, or leave out `--no-restart`.",
    },
    "unknown-action": {
      title: "The plan does something that tfpx does not know.",
      meaning: "The binary may be newer than tfpx. The guard lets nothing pass that it cannot judge.",
      cure: "Read the plan. If it is what you want, pass `--allow ADDRESS`.",
    },
    "migrates-guest": {
      title: "The apply would migrate a guest.",
      meaning:
        "This is a warning. The migration may be your own edit, or it may take the guest back to a node that it has left.",
      cure: "To keep the guest where it is, merge the commit that followed its move, or run the `tfpx sync-nodes` that the message gives. If you do mean to move it, `tfpx push-nodes` checks the target first.",
    },
    "node-in-maintenance": {
      title: "A guest would be created or rebuilt on a node that is in HA maintenance.",
      meaning: "This is a warning. Such a node is usually about to be restarted.",
      cure: "Plan again when the maintenance has ended, or choose another node.",
    },
    "leaves-ha": {
      title: "A guest that is replaced would leave HA.",
      meaning:
        "Destroying a guest takes it out of HA, and its HA resource is not replaced with it. Only the next plan would notice.",
      cure: "Add the `replace_triggered_by` that the message gives to the HA resource.",
    },
    "loses-firewall": {
      title: "A guest that is replaced would lose its firewall settings.",
      meaning: "PVE deletes them with the guest. The new guest would lack them until a second apply.",
      cure: "Add the `replace_triggered_by` that the message gives to the firewall resource.",
    },
    "drift-stored": {
      title: "A refresh would store a change that a later plan takes back.",
      meaning:
        "The guard tells your edits from drift by comparing with state. Once state has the changed disk or setting, a plan that undoes it looks like your edit, and passes.",
      cure: "Before the next apply, give the block what the guest has.",
    },
    "unmatched-allow": {
      title: "An `--allow` matches nothing in the plan.",
      meaning:
        "The address is close to one that the plan has, so it may be misspelt. It allows nothing. This is a warning.",
      cure: "Correct the address, or leave the flag out.",
    },
  },
};
