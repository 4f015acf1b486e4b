import { UserError } from "../../support/errors.ts";

/** How many copies may run at once onto a storage. Undefined leaves that to the gate. */
export type CopyLimits = (storage: string) => number | undefined;

/** Reads each `--copies N` and `--copies STORAGE=N`, where N may be `auto`. A storage's own comes before the general one. */
export function parseCopies(values: readonly string[]): CopyLimits {
  const limits = new Map<string | undefined, string>();
  for (const value of values) {
    const [, storage, count] = /^(?:([A-Za-z][\w.-]*)=)?([1-9]\d{0,2}|auto)$/.exec(value) ?? [];
    if (!count) {
      throw new UserError(
        `--copies ${value}: not a number of copies from 1 to 999, or auto`,
        "Write --copies 3 for every storage, or --copies ceph=3 for one. Without the flag, the gate finds the number.",
      );
    }
    limits.set(storage, count);
  }
  return (storage) => {
    const count = limits.get(storage) ?? limits.get(undefined) ?? "auto";
    return count === "auto" ? undefined : Number(count);
  };
}
