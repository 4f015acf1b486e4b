import * as z from "zod/mini";
import { caveat } from "../attributes.ts";
import type { FileType, Provider, ProviderTraits } from "../schema.ts";
import { guestTypes } from "../table.ts";
import { isBefore } from "../version.ts";
import { telmateConnection } from "./connection.ts";
import { lxc, lxcGuest } from "./container.ts";
import { vm } from "./vm.ts";

const DEADLINE_MS = 20 * 60_000;

const fileSchema = z.object({ pve_node: z.string(), storage: z.string() });

const file: FileType = {
  nodeArgument: "pve_node",
  whenNodeIsDown: "fails",
  read(attributes): ReturnType<FileType["read"]> {
    const { data } = fileSchema.safeParse(attributes);
    return data && { node: data.pve_node, storage: data.storage };
  },
};

export const telmate: Provider = {
  name: "telmate",
  connection: telmateConnection,
  argumentPrefix: "pm_",
  guestTypes: guestTypes(vm, lxc, lxcGuest),
  fileTypes: new Map(["proxmox_cloud_init_disk", "proxmox_storage_iso"].map((name) => [name, file])),
  idHolders: new Map([["proxmox_lxc_disk", "container"]]),
  separateDisk: (type, { container, slot }) => (type === "proxmox_lxc_disk" ? `${container} mp${slot}` : undefined),
  haTypes: new Map(),
  otherTypes: new Set(["proxmox_pool"]),
  importer: {
    source: "telmate/proxmox",
    // A release candidate is chosen only by an exact version.
    recommended: { version: "3.0.2-rc07", constraint: "3.0.2-rc07" },
    writes: { qemu: vm, lxc },
    // The update that follows an `import` block restarts a VM, and puts a blank volume in a container's mount point.
    importId: () => undefined,
    providerBlock: (endpoint, insecure) => ({
      pm_api_url: endpoint + telmateConnection.apiPath,
      pm_tls_insecure: insecure || undefined,
    }),
    readingArguments: (version) => (isBefore(version, "3.0.2-rc01") ? {} : { pm_minimum_permission_check: false }),
  },
  versionFromState(type, attributes): string | undefined {
    if ("current_node" in attributes || lxcGuest.names.includes(type)) return undefined;
    if (vm.names.includes(type) && "disks" in attributes) return "3.0.1-rc6";
    return "disk" in attributes || "rootfs" in attributes ? "2.9.14" : undefined;
  },
  skipsVerificationByDefault: (version) => isBefore(version, "3.0.1-rc6"),
  traits(version): ProviderTraits {
    const isOlderThan = (other: string): boolean => version !== undefined && isBefore(version, other);
    return {
      proxyVariable: "PM_PROXY",
      confirmsVmids: false,
      failsOnWarnings: !version || isOlderThan("3.0.0"),
      deadlinesMs: isOlderThan("3.0.1-rc7") ? {} : { qemu: DEADLINE_MS, lxc: DEADLINE_MS },
      throttle: { argument: "pm_parallel", byDefault: isOlderThan("3.0.1-rc5") ? 4 : 1 },
    };
  },
  obstacle: (block) =>
    block.arguments.pm_proxy_server === undefined
      ? undefined
      : caveat(
          `${block.location}: pm_proxy_server in the provider block overrules the gate's PM_PROXY`,
          "Remove it and set PM_PROXY to that proxy, which the gate then uses itself.",
        ),
};
