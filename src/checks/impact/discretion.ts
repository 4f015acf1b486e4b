import type { PlannedGuest } from "../../providers/planned.ts";
import type { Edit } from "../../providers/updates.ts";
import { storageOf } from "../../pve/drives.ts";
import { type AttributePath, formatPath } from "../../terraform/attribute-path.ts";
import { isSensitiveAt, type ResourceChange } from "../../terraform/plan.ts";
import { HIDDEN, looksSecret } from "../../terraform/secrets.ts";
import type { Json } from "../../terraform/state.ts";
import { nameOf } from "../plan/evidence.ts";

function leavesOf(value: Json | undefined, path: AttributePath = []): [AttributePath, Json][] {
  if (typeof value !== "object" || !value) return value === undefined || value === null ? [] : [[path, value]];
  const steps: [string | number, Json][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return steps.flatMap(([step, inner]) => leavesOf(inner, [...path, step]));
}

/** What may be said about one resource. The cluster repeats what the plan marks as sensitive, so values are looked up. */
export class Discretion {
  /** False if a disk's size is sensitive. */
  readonly showsSizes: boolean;
  private readonly sensitive: ReadonlySet<string>;

  constructor(private readonly change: ResourceChange) {
    const marked = [change.before, change.after]
      .flatMap((attributes) => leavesOf(attributes))
      .filter(([path]) => isSensitiveAt(change, path));
    this.sensitive = new Set(marked.map(([, value]) => String(value)));
    this.showsSizes = !marked.some(([path]) => /^size/.test(String(path.at(-1))));
  }

  hides(value: string | number | undefined): boolean {
    return this.sensitive.has(String(value));
  }

  /** A text in which any sensitive name is hidden. */
  text(text: string): string {
    return text.replace(/[\w.-]+/g, (word) => (word.length > 2 && this.hides(word) ? HIDDEN : word));
  }

  volume(volume: string): string {
    return [volume, storageOf(volume), ...(volume.match(/\d{3,}/g) ?? [])].some((part) => this.hides(part))
      ? HIDDEN
      : volume;
  }

  name(guest: PlannedGuest): string {
    const { name, vmid } = guest.stored ?? guest.found ?? guest.planned;
    // The name in state may be one that the plan no longer has.
    const isHidden = this.hides(name) || isSensitiveAt(this.change, guest.type.nameArgument.split(/[[.]/, 1));
    const planned = { ...guest.planned, name: isHidden ? undefined : name, vmid: this.hides(vmid) ? undefined : vmid };
    return nameOf({ ...guest, stored: undefined, found: undefined, planned });
  }

  /** Such as "2048 to 4096". Only numbers and flags are told, since any text may hold a password. */
  values({ path, before, after }: Pick<Edit, "path" | "before" | "after">): string | undefined {
    const isPlain = [before, after].every((value) => typeof value === "number" || typeof value === "boolean");
    const isSecret = isSensitiveAt(this.change, path) || looksSecret(formatPath(path));
    return isPlain && !isSecret ? `${before} to ${after}` : undefined;
  }
}
