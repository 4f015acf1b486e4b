import type { Area } from "../page.ts";

export const CONFIGURATION: Area = {
  heading: "Faults in the configuration",
  manual: "hooks-and-ci.md",
  pages: {
    "duplicate-vmid": {
      title: "Two guests have the same VMID.",
      meaning:
        "Two guests of one root module have one VMID and one endpoint. The apply fails, or one block takes over the other's guest.",
      cure: "Give each guest a VMID of its own.",
    },
    "iothread-controller": {
      title: "A SCSI disk has `iothread`, and its controller cannot use it.",
      meaning:
        'The controller is not `virtio-scsi-single`, so PVE ignores `iothread` and warns at each start. Telmate 2.9 takes that warning for a failure. It reports "VM already running", and then hangs.',
      cure: "Change the controller to `virtio-scsi-single`, or turn `iothread` off.",
    },
    "ha-fixed-node": {
      title: "HA may move a guest whose node is a fixed value.",
      meaning:
        "HA manages a bpg guest, or a Telmate container before 3.0.1-rc7, and the configuration names one node for it. After a failover the plan destroys the guest, or creates a second one. This is always a warning.",
      cure: "Run `tfpx sync-nodes` after each failover, or take the node from the modules that `tfpx init placement` copies. Setting `migrate = true` also ends the warning, but tfpx does not advise it. After a failover, the plan would migrate the guest to the node that died.",
    },
    "ignored-node": {
      title: "`ignore_changes` names the node, and does not protect this guest.",
      meaning:
        "The guest is a bpg container, `cloned_vm` or `vm2`, or a VM before bpg 0.23. The provider looks for such a guest only on the node in state, so after a move it plans a second guest. The rule passes an `ignore_changes` that `tfpx sync-nodes --float` wrote.",
      cure: "Take the node out of `ignore_changes`. If the guest has ever moved, then run `tfpx sync-nodes --prefer cluster ADDRESS`.",
    },
    "file-shares-node": {
      title: "One value gives the node of a guest and of a file that it uses.",
      meaning:
        "A bpg guest takes the id of a snippet, an image or a template, and both get their node from the same value. If you edit that value to follow a move, the plan replaces the file, and with it the guest. That happens even with `migrate = true`.",
      cure: "Give the file a node of its own, or add the argument that takes its id to the guest's `ignore_changes`.",
    },
    "clone-source-node": {
      title: "A `clone` block does not name the template's node.",
      meaning:
        "bpg then looks for the template on the guest's own node. Once the guest has moved, a rebuild does not find the template.",
      cure: "Name the template's node in the `clone` block. If the guest exists already, also add `clone` to its `ignore_changes`, or that edit replaces it.",
    },
    "disk-order": {
      title: "The `disk` blocks are not in the order that the provider expects.",
      meaning:
        "With Telmate 3, and with bpg before 0.54, blocks that are not sorted give a plan that is never empty. With Telmate 2.9, a block whose `slot` is not its position gets another device than it says.",
      cure: "Put the blocks in the order that the message gives. With Telmate 2.9, number the slots from 0.",
    },
    "disk-format": {
      title: "A Telmate `disk` block has no `format`.",
      meaning:
        "Telmate 3 reads the format back into state, and then plans to remove it again. No apply clears that change.",
      cure: 'Write `format = "raw"` in the block, or the format that the volume has. `tfpx disk patch` writes it for you.',
    },
    "stale-pin": {
      title: "A pin reaches no guest.",
      meaning:
        "A pin is an entry of `tfpx_pins` that overrides a value for one guest. No guest has this entry's address, with any variable file. The entry would place the next guest that gets that address.",
      cure: "Remove the entry, or rename it if its guest has a new address.",
    },
    "query-secret": {
      title: "A query for `tfpx external` holds a secret.",
      meaning:
        "The query has a token, a password or a key that is named like one. Terraform stores every query in clear, in state and in saved plans.",
      cure: "Take the secret out of the query. Set `TFPX_API_TOKEN`, or let tfpx use the provider's settings.",
    },
    "unreadable-file": {
      title: "A file could not be read, and was left out.",
      meaning:
        "The usual cause is a syntax error. tfpx cannot see what the file declares, so nothing in it was checked.",
      cure: "Correct the file at the line that the message gives. `tofu validate` or `terraform validate` may say more.",
    },
    "unchecked-type": {
      title: "tfpx does not know this resource type.",
      meaning:
        "The type starts with `proxmox_`, but tfpx has no description of it, so it applied no rule and compared nothing. This is a warning, except that the guard refuses a plan that changes such a resource once it exists.",
      cure: "Read what the plan does to the resource. If that is what you want, pass `--allow ADDRESS` to `tfpx apply`. A later tfpx may know the type.",
    },
    "module-not-installed": {
      title: "A remote module was not checked, because it is not installed.",
      meaning: "tfpx reads remote modules from the copies that `init` makes, and fetches none itself.",
      cure: "Run `tofu init` or `terraform init` in the root module.",
    },
  },
};
