import { formatKey } from "../../terraform/address.ts";
import type { Plain } from "../values.ts";

/** A quoted string in which nothing is interpolated. Instance keys are quoted by the same rules. */
export function quote(text: string): string {
  // `$$${` is valid, but the grammar that gives positions cannot read it.
  return formatKey(text)
    .slice(1, -1)
    .replace(/[$%](?=[$%]{0,64}(?:\$\$|%%)\{)/g, (sign) => (sign === "$" ? "\\u0024" : "\\u0025"));
}

/** An object key, bare where HCL allows it. */
export function renderKey(key: string): string {
  return /^[A-Za-z_][\w-]*$/.test(key) && !["for", "null", "true", "false"].includes(key) ? key : quote(key);
}

/** A value on one line, as `fmt` writes it. */
export function renderValue(value: Plain): string {
  if (typeof value === "string") return quote(value);
  if (value === null || typeof value !== "object") return String(value);
  if (Array.isArray(value)) return `[${value.map(renderValue).join(", ")}]`;
  const entries = Object.entries(value).map(([key, item]) => `${renderKey(key)} = ${renderValue(item)}`);
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
}

export function indent(lines: readonly string[], by = "  "): string[] {
  return lines.map((line) => line && by + line);
}
