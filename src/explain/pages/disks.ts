import type { Area } from "../page.ts";

export const DISKS: Area = {
  heading: "Disks that differ",
  manual: "disks.md",
  pages: {
    "disk-undeclared": {
      title: "The guest has a disk that the configuration and state lack.",
      meaning: "Someone added the disk on the cluster. An apply may detach it, and the plan does not always show that.",
      cure: "Run `tfpx disk patch`, which writes the disk's block and its state.",
    },
    "disk-unrecorded": {
      title: "A disk is in the configuration and on the guest, but not in state.",
      meaning:
        "The disk was added on both sides, and no apply has recorded it. The message says what the next apply would do.",
      cure: "Run `tfpx disk patch`, which brings state up to date.",
    },
    "disk-missing": {
      title: "A disk has been removed from the guest, and still has a block.",
      meaning: "The message says what the next apply would do, such as attach a new, empty disk.",
      cure: "Run `tfpx disk patch` to remove the block. If the removal was a mistake, attach the volume again in PVE.",
    },
    "disk-dropped": {
      title: "A disk has left the configuration, and is still attached.",
      meaning: "You removed its block. The message says what the next apply would do.",
      cure: "Run `tfpx disk push`, which detaches the volume and deletes no data. If the removal was a mistake, put the block back.",
    },
    "disk-leftover": {
      title: "State has an entry for a disk that is gone.",
      meaning: "Neither the configuration nor the guest has this disk any more.",
      cure: "Run `tfpx disk patch`, which takes the entry out of state.",
    },
    "disk-appended": {
      title: "The configuration has a new disk, after the existing ones.",
      meaning: "The guest does not have it yet. The message says what the next apply would do.",
      cure: "Run `tfpx disk push` to attach a new volume to the guest. If tfpx detached a volume from this slot, it attaches that one again, where an apply would attach an empty one.",
    },
    "disk-inserted": {
      title: "The configuration has a new disk, before an existing one.",
      meaning: "Some providers match blocks to disks by position. An apply may then attach one volume to two slots.",
      cure: "Run `tfpx disk push`, which attaches a new volume to the right slot.",
    },
    "disk-occupied": {
      title: "A disk's block names a slot that holds another kind of drive.",
      meaning: "The guest has something else in this slot, such as a CD-ROM or a cloud-init drive.",
      cure: "Give the block a free slot, or clear this one in PVE.",
    },
    "disk-shifted": {
      title: "A list of disks has shifted, and the volumes have not.",
      meaning:
        "The slots follow from the positions in a list, and an element was added or removed in the middle. An apply would resize or detach the wrong disks.",
      cure: "Write each disk's slot in its element, and do not apply until then. If you did mean to change these disks in place, change one at a time.",
    },
    "disk-larger": {
      title: "The configuration gives a disk a larger size than it has.",
      meaning:
        "Most often you raised the size, and have not applied it. The message says what the next apply would do, which for some providers is to replace the guest.",
      cure: "Run `tfpx disk push`, which grows the volume in place. If the message names another command, run that.",
    },
    "disk-smaller": {
      title: "The configuration gives a disk a smaller size than it has.",
      meaning:
        "No disk shrinks, so tfpx takes this for a disk that was grown on the cluster. An apply may fail half-way, put an empty disk in its place, or replace the guest.",
      cure: "Run the command that the message gives. That is `tfpx disk patch`, or `tfpx disk push` if PVE's `size=` is out of date too.",
    },
    "disk-stale": {
      title: "The `size=` in the guest's config is not the volume's true size.",
      meaning:
        "The volume was resized on the storage, without PVE. The providers read only `size=`, so the plan is wrong about the disk.",
      cure: "Run `tfpx disk push`, which corrects `size=`. If the volume has outgrown its block, it first raises the size there.",
    },
    "disk-placement": {
      title: "A disk is on another storage, or of another format or type, than the configuration says.",
      meaning:
        "The volume was moved on the cluster, or you changed its storage. The message says what the next apply would do.",
      cure: "If the volume was moved, run `tfpx disk patch`. If you changed the storage or the format, `tfpx disk push` moves the volume. Where it cannot, the message says what to do.",
    },
    "disk-option": {
      title: "A disk's option, such as `discard` or `cache`, differs.",
      meaning: "The message gives the value in the configuration, in state and on the guest.",
      cure: "Run `tfpx disk patch` to adopt a change made on the cluster, or `tfpx disk push` to carry out your own.",
    },
    "disk-spelling": {
      title: "A disk's size or format is right, but is not written as the provider reads it back.",
      meaning: "The plan can then show a change that no apply clears.",
      cure: "Run the command that the message gives.",
    },
    "disk-argument": {
      title: "You changed an argument of a disk that PVE does not keep, such as the image that it was made from.",
      meaning:
        "The provider compares such an argument with state alone, so tfpx has nothing to push or to adopt. The message says what the next apply would do, which may be to replace the guest.",
      cure: "If you do not want that, write the value that state has, or add the argument to `ignore_changes`.",
    },
    "disk-behind": {
      title: "Only state is out of date about a disk.",
      meaning: "The configuration and the guest agree. The next apply leaves the disk alone.",
      cure: "Run `tfpx disk patch`, which brings state up to date.",
    },
    "disk-foreign": {
      title: "The guest has a volume that is another VMID's, or the host's.",
      meaning:
        "A Kubernetes CSI driver attaches such volumes, for example. The volume has no block, and the message says whether an apply would detach it.",
      cure: "Keep applies off it with the `ignore_changes` that the message gives, or adopt it with `tfpx disk patch --adopt-foreign`. For a device of the host, write the block yourself and run `tfpx disk patch --state-only`.",
    },
    "push-declined": {
      title: "`tfpx disk push` will not make this change.",
      meaning: "The message gives the reason. For example, tfpx never shrinks a volume or detaches a boot disk.",
      cure: "Follow the message, which says how to make the change or how to take it back.",
    },
    unread: {
      title: "A guest's config could not be read.",
      meaning: "Its node does not answer, or the guest is locked. Its disks and settings were not compared.",
      cure: "Run tfpx again once the node is back, or the lock is gone.",
    },
    "sizes-unread": {
      title: "The true sizes of some volumes could not be read.",
      meaning:
        "The storage did not list them, or PVE could not read an image, so a `size=` that is out of date would go unseen. The rest was compared.",
      cure: "Grant the credentials `VM.Config.Disk` on the guest, or `Datastore.Allocate` on the storage. The role PVEAuditor has neither. If the storage did not answer, run tfpx again later. Check an image that PVE cannot read on its node, since it may be damaged.",
    },
  },
};
