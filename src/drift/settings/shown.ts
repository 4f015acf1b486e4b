// A setting's value, as people may see it.
import { maskSecrets } from "../../changes/redact.ts";
import { renderValue } from "../../hcl/edit/render.ts";
import { UNKNOWN } from "../../providers/compare.ts";
import { HIDDEN, looksSecret } from "../../terraform/secrets.ts";
import type { Json } from "../../terraform/state.ts";

const LONGEST = 48;

/** Whether a text has something like `password: …` or a URL with credentials in it, as a guest's notes often do. */
export function holdsSecret(value: Json | undefined): boolean {
  const lines = [value].flat().flatMap((item) => (typeof item === "string" ? item.split("\n") : []));
  return lines.some((line) => maskSecrets(line) !== line);
}

/** Whether a block has a password in it, at any depth. */
export function hasPassword(value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([name, inner]) => (looksSecret(name) ? !!inner : hasPassword(inner)));
}

/** On one line, and cut short if it is long. Null is a device that is not there. */
export function shownValue(value: Json, isSecret = false): string {
  if (value === UNKNOWN) return "(unknown)";
  if (isSecret || holdsSecret(value)) return HIDDEN;
  if (value === null) return "-";
  const text = [...renderValue(value)];
  return text.length > LONGEST ? `${text.slice(0, LONGEST - 1).join("")}…` : text.join("");
}
