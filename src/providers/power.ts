import { POWER } from "./guest-fields.ts";
import type { PlannedGuest } from "./planned.ts";

/** Whether a guest that the plan creates is to be left stopped. A value that only the apply knows is not taken for that. */
export function isCreatedStopped({ type, change, planned }: PlannedGuest): boolean {
  const switches = Object.entries(type.fields).filter(
    ([, entry]) => "setting" in entry && entry.setting === POWER.setting,
  );
  const values = switches.map(([name]) => change.after?.[name]);
  return planned.isTemplate || values.some((value) => value === false || value === "stopped");
}
