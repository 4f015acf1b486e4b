import type { Area } from "../page.ts";

export const IDENTITY: Area = {
  heading: "Which guest a block means",
  manual: "relink.md",
  pages: {
    gone: {
      title: "A guest in state is not on the cluster.",
      meaning:
        "It was deleted, or restored under another VMID. The next apply would create a new, empty guest. `tfpx import` also says this of a VMID that the cluster lacks.",
      cure: "To keep the guest, restore it from a backup. If it now has another VMID, run `tfpx relink`. If a new guest is what you want, apply.",
    },
    "vmid-reused": {
      title: "A VMID in state now seems to be another guest's.",
      meaning:
        "The message gives the evidence, such as another UUID or other MAC addresses. An apply would change or destroy that other guest.",
      cure: "If your guest was restored under another VMID, run `tfpx relink`. Otherwise take the address out of state with `state rm`, and give its block a free VMID. The message also says what to do if it is the same guest after all.",
    },
    "vmid-taken": {
      title: "A new block has a VMID that is in use.",
      meaning:
        "The block is not in state, and its VMID belongs to a guest that does not seem to be the one that it describes.",
      cure: "Give the block a free VMID. If it does mean that guest, attach it with `tfpx import --vmid VMID --to ADDRESS`.",
    },
    "not-in-state": {
      title: "A block's guest exists, but is not in state.",
      meaning: "The state may have been lost, or an apply cut short. The plan would create the guest again.",
      cure: "Run `tfpx import --missing` before you apply.",
    },
    ambiguous: {
      title: "tfpx cannot tell which guest a block means.",
      meaning:
        "Several guests fit one block, or several blocks fit one guest. tfpx does not guess, since a wrong match would hand one guest's disks to another's block.",
      cure: "Give each block the VMID and the name of its guest, and run tfpx again. For a block that is not in state, `tfpx import --vmid VMID --to ADDRESS` names the pair.",
    },
    "owned-elsewhere": {
      title: "Another workspace or root module has this guest in its state.",
      meaning: "A guest must have one owner. With two, either apply can undo or destroy what the other made.",
      cure: "Check that you are in the right workspace. Otherwise leave the guest to its owner, and give a new block a VMID and a name of its own. To hand a guest over, first take it out of the old owner's state and configuration.",
    },
    "address-changed": {
      title: "A guest has one address in state, and another in the configuration.",
      meaning:
        "A block was renamed, moved into a module or given other keys. The plan would destroy the guest at the old address, and create it at the new one.",
      cure: "Run `tfpx relink`, or add the `moved` block that the message gives. If a `moved` block is the cause, correct its `to`.",
    },
    "no-block": {
      title: "After `tfpx relink`, one guest is left without a block.",
      meaning:
        "No block describes the guest any more. It stays in state at the address that the message gives, and the next plan destroys it.",
      cure: "To keep the guest, add it to the configuration again and run `tfpx relink`, or take it out of state with `state rm`.",
    },
    "moved-before-import": {
      title: "A guest has left the node that its `import` block names.",
      meaning: "The block has not been applied yet, and its id sends the provider to the old node.",
      cure: "Run `tfpx sync-nodes` before you apply. If tfpx cannot edit the id, write the new node into the id and the resource yourself.",
    },
    "state-unreadable": {
      title: "The provider cannot read a guest's entry in state.",
      meaning: "An older version of the provider wrote the entry, in a form that this version does not accept.",
      cure: "Run `tfpx relink`, which writes the entry anew from its block.",
    },
    "state-incomplete": {
      title: "A guest is in state without arguments that its block has.",
      meaning:
        "This is usual after the binary's own `import`, which leaves out what the provider cannot read back. The plan would replace the guest to set those arguments.",
      cure: "Run the command that the message gives. After an import, that is `tfpx relink ADDRESS`.",
    },
    hidden: {
      title: "The credentials cannot see a guest.",
      meaning: "The VMID exists, but PVE does not show it to this token or user. So tfpx cannot check the guest.",
      cure: "Grant the credentials `VM.Audit` on `/vms/VMID`. The role PVEAuditor has it.",
    },
    "in-transit": {
      title: "A guest is between nodes, or is locked.",
      meaning: "A migration, a recovery or another task is under way, so what the cluster says now may not last.",
      cure: "Run tfpx again when that has ended. `tfpx sync-nodes --wait SECONDS` waits for a guest to arrive.",
    },
    unconfirmed: {
      title: "The cluster cannot say yet which guest has this VMID.",
      meaning:
        "For a short time after a move, or while its node is down, PVE lists a guest without its name or status.",
      cure: "Run tfpx again in a few seconds, or once the node is back.",
    },
  },
};
