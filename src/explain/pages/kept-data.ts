import type { Area } from "../page.ts";

export const KEPT_DATA: Area = {
  heading: "Keeping data through a rebuild",
  manual: "keeping-data.md",
  pages: {
    "cannot-keep-data": {
      title: "A guest that the plan replaces cannot keep its data volumes.",
      meaning:
        "`--keep-data` checks beforehand that PVE can reassign each data volume, and that the new guest has a place for it. A snapshot, replication, a missing privilege or a block that asks for a smaller disk would stop the rebuild halfway. The plan was refused, and `--allow` does not change that.",
      cure: "Remove the cause that the message names, and plan again. To free the volumes instead, leave out `--keep-data`.",
    },
    "volumes-held": {
      title: "A rebuild with `--keep-data` is unfinished.",
      meaning:
        "The message says where each data volume is. Most wait with the holder, a stopped guest that tfpx made to own them. An apply without `--keep-data` would give the guest blank disks, so the guard refuses it.",
      cure: "Run `tfpx apply --keep-data`, which finishes the rebuild. If the first run was killed in another checkout, make sure that it has ended, and add `--allow` with the guest's address. Do not destroy the holder.",
    },
    "keeping-failed": {
      title: "The data volumes could not be set aside, so the plan was not applied.",
      meaning:
        "The holder could not be created, the guest did not shut down, or PVE refused to reassign a volume. Nothing was destroyed. tfpx gives back what it has taken, and reports `volumes-held` if it cannot.",
      cure: "Remove the cause that the message names, and run the same command again.",
    },
    "boots-on-blank-disk": {
      title: "The new guest may boot once before it has its old data volumes.",
      meaning:
        "tfpx holds a new guest's first start at the gate. It cannot when the apply is not gated, when HA starts the guest, or when neither a VMID nor a name tells the guest from the other new ones. It then shuts the guest down, frees the blank disks with whatever was written to them, and attaches the old ones.",
      cure: "Go on if a first boot on blank disks does no harm. Otherwise answer no, and remove the cause that the message names.",
    },
    "blank-volume-left": {
      title: "A volume that the new guest was created with has been left as an unused disk.",
      meaning:
        "A later run finished a rebuild, and the new guest had been started in between. It may have written to the blank volume in a data slot, so tfpx detached that volume and did not free it.",
      cure: "Copy from it what you need, and then remove the unused disk in PVE.",
    },
    "holder-unread": {
      title: "A guest that may hold data volumes cannot be read.",
      meaning:
        "Its VMID or name is that of a holder of `--keep-data`, but its node does not answer, and this checkout has no journal of it. So tfpx cannot tell whose volumes it has. A guest that is created now may be the one that should get them.",
      cure: "Bring the node back and run `tfpx status`. Until then, do not destroy that guest.",
    },
  },
};
