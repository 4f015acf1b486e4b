import { UserError } from "../../support/errors.ts";

/** How many copies may run at once onto a storage. */
export type CopyLimits = (storage: string) => number;

/** Reads each `--copies N` and `--copies STORAGE=N`. A storage's own figure comes before the general one. */
export function parseCopies(values: readonly string[]): CopyLimits {
  const limits = new Map<string | undefined, number>();
  for (const value of values) {
    const [, storage, count] = /^(?:([A-Za-z][\w.-]*)=)?([1-9]\d{0,2})$/.exec(value) ?? [];
    if (!count) {
      throw new UserError(
        `--copies ${value}: not a number of copies from 1 to 999`,
        "Write --copies 3 for every storage, or --copies ceph=3 for one.",
      );
    }
    limits.set(storage, Number(count));
  }
  return (storage) => limits.get(storage) ?? limits.get(undefined) ?? 1;
}
