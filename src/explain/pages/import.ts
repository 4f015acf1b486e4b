import type { Area } from "../page.ts";

export const IMPORT: Area = {
  heading: "Importing guests",
  manual: "import.md",
  pages: {
    "no-match": {
      title: "No guest fits the selection.",
      meaning: "None of the guests that these credentials can see has that VMID, name, tag, pool or node.",
      cure: "Run `tfpx import` with no selection, which lists the guests that this state does not manage.",
    },
    "old-provider": {
      title: "The provider is too old for tfpx to write this block.",
      meaning: "The message names the first version for which tfpx writes this resource type.",
      cure: "Upgrade the provider. Or write the block yourself, and attach the guest with `tfpx import --vmid VMID --to ADDRESS`.",
    },
    unreadable: {
      title: "A guest could not be read, so it was not imported.",
      meaning: "PVE did not give its config, or the provider cannot read a guest that is set up like this one.",
      cure: "Put right what the message names, and run the import again.",
    },
    "unknown-argument": {
      title: "The import needs a value that tfpx cannot work out.",
      meaning:
        "The block has an argument that cannot be evaluated, and the plan would replace the guest unless state has it. With `--into`, the entry needs a value that the cluster cannot tell.",
      cure: "Supply the value, or add the argument to `ignore_changes`. With `--into`, name an entry to copy it from with `--like KEY`.",
    },
    "would-change": {
      title: "The first apply would change the guest, so it was not imported.",
      meaning:
        "The block or the entry that tfpx would write cannot describe the guest as it is. A change that is pending on the guest can cause this too.",
      cure: "Restart a guest that has pending changes. Otherwise write or extend the block yourself. With `--into`, `--allow-changes` accepts an update in place.",
    },
    "would-replace": {
      title: "The first apply would replace the guest, so it was not imported.",
      meaning: "Your block differs from the guest in an argument that the provider cannot change in place.",
      cure: "Make the block agree with the guest, or add the argument to its `ignore_changes`. Then run the import again.",
    },
    "would-update": {
      title: "The next apply would update the imported guest.",
      meaning: "The block and the guest differ in something that can change in place. This is a warning.",
      cure: "Read the plan before you apply it.",
    },
    "first-update": {
      title: "The provider's first update of this guest does more than any plan shows.",
      meaning:
        "The plan is empty now. But when you first change the block, the provider also writes other settings, which the message lists.",
      cure: "Follow the message before you change the block.",
    },
    "not-expressed": {
      title: "The block does not describe all that the guest has.",
      meaning:
        "The message lists the settings. One that the block leaves out stays on the guest, but an update or a replacement may lose it.",
      cure: "Read the diff, and keep a note of those settings before you replace the guest.",
    },
    ignored: {
      title: "The new block has an `ignore_changes`.",
      meaning: "The provider cannot read these arguments back, so without it the plan would never be empty.",
      cure: "Change those settings in PVE, and not in the block.",
    },
    "name-differs": {
      title: "A guest was attached to a block that has another name.",
      meaning: "The VMID that you gave may be another guest's.",
      cure: "If it is the wrong guest, run `tfpx undo` and correct the VMID.",
    },
    "not-rehearsed": {
      title: "The provider has not planned what tfpx wrote.",
      meaning:
        "tfpx normally tries new blocks and their state with the real provider. Here the provider is not installed, or `--state` was given, so no binary was run.",
      cure: "Read the next plan before you apply it.",
    },
  },
};
