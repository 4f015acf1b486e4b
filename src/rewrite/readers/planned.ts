import { IMPORT_ID } from "../../hcl/configuration/imports.ts";
import type { Reader } from "../goal.ts";

/** These count only while an instance is created or destroyed, and state keeps nothing of them. */
const UNSTORED = /^(provisioner|connection)\[/;
/** Not even `ignore_changes = all` covers the instance's existence, a condition or the choice of a provider. */
const NEVER_IGNORED = /^$|^lifecycle\[|^provider$/;

/** Whether a plan would show that a reader has a new value. */
export function changesPlan({ instance, argument = "" }: Reader): boolean {
  if (!instance?.resourceType || argument === IMPORT_ID || NEVER_IGNORED.test(argument)) return true;
  return !UNSTORED.test(argument) && !instance.ignores(argument);
}
