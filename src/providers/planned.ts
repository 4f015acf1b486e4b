import { formatPath, valueAt } from "../terraform/attribute-path.ts";
import type { Plan, ResourceChange } from "../terraform/plan.ts";
import type { JsonObject } from "../terraform/state.ts";
import type { GuestType, Provider, StoredGuest } from "./provider.ts";
import { providerOf } from "./registry.ts";
import { isBefore, type Version } from "./version.ts";

/** `rebuild` is a replacement that a person asked for, with `-replace` or a taint. */
type Action = "none" | "create" | "update" | "replace" | "rebuild" | "delete";

/** What a plan does to one guest. */
export interface PlannedChange {
  readonly address: string;
  readonly provider: Provider;
  readonly type: GuestType;
  readonly action: Action;
  readonly change: ResourceChange;
  /** What the refresh found changed, if anything. */
  readonly drift: ResourceChange | undefined;
  /** As the refresh found it. */
  readonly found: StoredGuest | undefined;
  /** As state had it before the refresh. */
  readonly stored: StoredGuest | undefined;
  /** Each is undefined if it is known only after apply. */
  readonly planned: {
    readonly vmid?: number;
    readonly node?: string;
    readonly name?: string;
    readonly isTemplate?: boolean;
  };
}

const DISK_ARGUMENTS: Readonly<Record<Provider["name"], readonly string[]>> = {
  bpg: ["disk", "efi_disk", "tpm_state", "mount_point"],
  telmate: ["disk", "disks", "efidisk", "tpm_state", "rootfs", "mountpoint", "root_mount", "mount", "mounts"],
};

export function isDiskArgument({ name }: Provider, argument: string): boolean {
  return DISK_ARGUMENTS[name].includes(argument);
}

/** Such a version takes a guest with the new VM's name for its own, stops it and overwrites its config. */
export function takesOverNamesake({ provider, type }: PlannedChange, version: Version): boolean {
  return provider.name === "telmate" && type.kind === "qemu" && isBefore(version, "3.0.2-rc05");
}

export function actionOf({ actions, reason }: ResourceChange): Action {
  if (actions.includes("create") && actions.includes("delete")) {
    return reason === "replace_by_request" || reason === "replace_because_tainted" ? "rebuild" : "replace";
  }
  return (["create", "update", "delete"] as const).find((action) => actions.includes(action)) ?? "none";
}

/** Such as `disk[0].size`. */
export function replacedBy({ replacePaths }: ResourceChange): string[] {
  return replacePaths.map(formatPath);
}

export function managed(changes: readonly ResourceChange[]): ResourceChange[] {
  return changes.filter(({ mode, isDeposed }) => mode === "managed" && !isDeposed);
}

/** Every guest in a plan, including one that the refresh dropped and that nothing brings back. */
export function guestChanges(plan: Plan): PlannedChange[] {
  const drifts = new Map(managed(plan.drift).map((drift) => [drift.address, drift]));
  const changes = new Map(managed(plan.changes).map((change) => [change.address, change]));
  for (const [address, drift] of drifts) {
    if (!changes.has(address)) changes.set(address, { ...drift, actions: ["no-op"], before: drift.after });
  }
  return [...changes].flatMap(([address, change]) => {
    const provider = providerOf(change.type);
    const type = provider?.guestTypes.get(change.type);
    if (!provider || !type) return [];
    const drift = drifts.get(address);
    const found = change.before && type.read(change.before);
    const stored = drift?.before ? type.read(drift.before) : found;
    return {
      address,
      provider,
      type,
      action: actionOf(change),
      change,
      drift,
      found,
      stored,
      planned: plannedOf(type, change.after),
    };
  });
}

function plannedOf(type: GuestType, after: JsonObject | undefined): PlannedChange["planned"] {
  const textAt = (path: string): string | undefined => {
    const value = valueAt(after, path);
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  // 0 and -1 ask the provider to choose.
  const vmid = Number(valueAt(after, type.vmidArgument));
  return {
    vmid: vmid > 0 ? vmid : undefined,
    node: type.nodeArguments.map(textAt).find(Boolean),
    name: textAt(type.nameArgument),
    isTemplate: type.templateArgument !== undefined && valueAt(after, type.templateArgument) === true,
  };
}
