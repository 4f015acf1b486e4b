import { containerResource, vmResource } from "../../../providers-live/support/examples.ts";
import { BPG } from "../../../providers-live/support/providers.ts";
import { behind } from "./harm.ts";
import { BOTH, move } from "./parts.ts";

const migrating = (provider, node = "alder") =>
  vmResource(provider, { node: `"${node}"`, extra: provider === BPG ? "migrate = true" : "" });

/** A colleague has followed the move to birch, in their checkout and in the shared state. */
async function followedElsewhere(cluster, root) {
  move(101)(cluster);
  await root.tfpx(["sync-nodes"]);
}

/** Warnings about where an apply puts a guest. */
export const PLACEMENT = BOTH.flatMap((provider) => [
  {
    name: "O6-not-fetched",
    provider,
    main: migrating(provider),
    async drift(cluster, root) {
      await followedElsewhere(cluster, root);
      root.write({ "main.tf": migrating(provider) });
    },
    rules: [],
    warnings: ["migrates-guest"],
    says: /would be migrated from birch to alder.*back to where it was: pull.*--prefer cluster/,
    cured: provider === BPG,
    byHand: (root, index) => index === 0 && root.write({ "main.tf": migrating(provider, "birch") }),
  },
  {
    name: "O6-not-merged",
    provider,
    main: migrating(provider),
    async drift(cluster, root) {
      await followedElsewhere(cluster, root);
      behind(root, migrating(provider));
    },
    rules: [],
    warnings: ["migrates-guest"],
    says: /migrated back from birch to alder: this checkout lacks a commit of the branch team.*git merge/,
    cured: provider === BPG,
    liveOnly: true,
  },
  {
    name: "O11-rebuilt-in-maintenance",
    provider,
    main: containerResource(provider),
    drift: (cluster) => cluster.setMaintenance("alder"),
    flags: [`-replace=${provider === BPG ? "proxmox_virtual_environment_container" : "proxmox_lxc"}.ct`],
    rules: [],
    warnings: ["node-in-maintenance"],
    says: /would be rebuilt on alder, which is in maintenance.*choose among birch and cedar/,
    liveOnly: true,
  },
]);
