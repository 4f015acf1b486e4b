// The shape of a type's rules for an update in place: when the provider restarts, stops or starts the guest.
import { type AttributePath, formatPath } from "../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import type { Change } from "./change.ts";
import type { Version } from "./version.ts";

/** An attribute or a block whose planned value differs from another. It holds secrets in clear. */
export interface Edit {
  readonly path: AttributePath;
  /** PVE's key, such as `net0`, or else the attribute's path. */
  readonly setting: string;
  /** The option of that key, such as `tag`. Absent for a device that is added, removed or exchanged. */
  readonly option?: string | undefined;
  /** From the type's table. Undefined for an argument that the description lacks. */
  readonly change: Change | undefined;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  /** The new value is known only after apply. */
  readonly isUnknown: boolean;
}

export interface Update {
  readonly version: Version;
  readonly before: JsonObject;
  readonly after: JsonObject;
  /** What the plan shows, and so what the provider takes for changed. */
  readonly edits: readonly Edit[];
  /** Where the planned attributes differ from the config in force, whether or not the plan shows it. */
  readonly differences: readonly Edit[];
  /** The guest's config: in force, and with its pending changes made. */
  readonly current: Readonly<Record<string, string>>;
  readonly withPending: Readonly<Record<string, string>>;
}

/** Why something happens to a guest. */
export interface Reason {
  readonly setting: string;
  /** The edit, if the plan shows one. */
  readonly edit?: Edit | undefined;
  /** A clause about the setting, for a cause that is not plain from the plan. Never a value. */
  readonly remark?: string | undefined;
  /** It may or may not happen. */
  readonly isDoubtful?: boolean;
}

/** What the provider does in one update. */
export interface Conduct {
  /** Why it stops a guest that is running, and starts one that is not. */
  readonly stops: readonly Reason[];
  readonly starts: readonly Reason[];
  /** Why it restarts a guest that is running. */
  readonly restarts: readonly Reason[];
  /** It would restart the guest for these, but the argument `flag` forbids that. */
  readonly withheld?: { readonly flag: string; readonly reasons: readonly Reason[] } | undefined;
  /** The guest's operating system is not asked to shut down. */
  readonly isHard?: boolean;
}

export interface UpdateRules {
  conduct(update: Update): Conduct;
  /** Whether it writes an argument that the plan leaves as it is. By default it does not. */
  rewrites?(update: Update, path: AttributePath): boolean;
  /** The slots whose volumes it takes out at an edit that asks for just that, beside those in its disks' `hazards`. */
  detaches?(update: Update): string[];
  /** Whether a destruction also frees the volumes with the guest's VMID that its config does not name. */
  freesUnreferenced?(before: JsonObject): boolean;
}

export function because(edit: Edit): Reason {
  if (edit.isUnknown) return { setting: edit.setting, remark: "known only after apply", isDoubtful: true };
  if (!edit.change) return { setting: edit.setting, remark: "tfpx does not know this argument", isDoubtful: true };
  return { setting: edit.setting, edit };
}

/** Whether an edit's path, without indexes, is one of these or lies below one. They are apart by spaces. */
export function isUnder({ path }: Pick<Edit, "path">, paths: string): boolean {
  const own = `${formatPath(path.filter((step) => typeof step === "string"))}.`;
  return paths.split(/\s+/).some((each) => own.startsWith(`${each}.`));
}

export function editsUnder({ edits }: Update, paths: string): Edit[] {
  return edits.filter((edit) => isUnder(edit, paths));
}

/** The edits that the table does not know to be harmless. */
export function restartingEdits({ edits }: Update, except: string): Edit[] {
  return edits.filter((edit) => edit.change !== "in-place" && !isUnder(edit, except));
}

/**
 * For an argument that says whether the guest runs.
 * @param isEnforced The provider acts on it in any update, and not only in one that changes it.
 */
export function powerBy(
  update: Update,
  argument: string,
  [on, off]: readonly [Json, Json],
  isEnforced = false,
): Pick<Conduct, "stops" | "starts"> {
  const [edit] = editsUnder(update, argument);
  const reasons = (value: Json): Reason[] => {
    if (edit?.isUnknown) return [{ ...because(edit), setting: argument }];
    const isWanted = (update.after[argument] ?? null) === value && (!!edit || isEnforced);
    return isWanted ? [{ setting: `${argument} = ${JSON.stringify(value)}` }] : [];
  };
  return { stops: reasons(off), starts: reasons(on) };
}

/** For an argument that forbids restarts when it is false. */
export function restartsUnless(
  update: Update,
  flag: string,
  reasons: readonly Reason[],
): Pick<Conduct, "restarts" | "withheld"> {
  if (update.after[flag] === false) return { restarts: [], withheld: { flag, reasons } };
  const isUnknown = editsUnder(update, flag).some((edit) => edit.isUnknown);
  return { restarts: isUnknown ? reasons.map((each) => ({ ...each, isDoubtful: true })) : reasons };
}

/** The keys that have a change pending. */
export function pendingKeys({ current, withPending }: Update): string[] {
  return Object.keys({ ...current, ...withPending }).filter((key) => current[key] !== withPending[key]);
}
