import { alignment } from "../hcl/edit/align.ts";
import { indent, quote, renderValue } from "../hcl/edit/render.ts";
import { splice } from "../hcl/edit/splice.ts";
import { Blocks, type Fields } from "../providers/import/fields.ts";
import type { Json, JsonObject } from "../terraform/state.ts";

const LINE_WIDTH = 100;
const expressions = new WeakMap<object, string>();

/** A value that is written as this code, and not as data. */
export function expression(code: string): JsonObject {
  const marker = {};
  expressions.set(marker, code);
  return marker;
}

/** Whether an indented heredoc would give this very text back. */
function suitsHeredoc(text: string): boolean {
  return /^\S.*\n[\s\S]*\n$/.test(text) && !/[$%]\{|^\s*EOT\s*$|^[^\S\n]+$|(?![\n ])[\p{C}\p{Z}]/mu.test(text);
}

function argumentLines(name: string, value: Json): string[] {
  const code = typeof value === "object" && value ? expressions.get(value) : undefined;
  if (code !== undefined) return [`${name} = ${code}`];
  if (typeof value === "string" && suitsHeredoc(value))
    return [`${name} = <<-EOT`, ...indent(value.slice(0, -1).split("\n")), "EOT"];
  const line = `${name} = ${renderValue(value)}`;
  if (!Array.isArray(value) || line.length <= LINE_WIDTH) return [line];
  return [`${name} = [`, ...indent(value.map((item) => `${renderValue(item)},`)), "]"];
}

/** Arguments first, then nested blocks with a blank line before each. */
export function blockLines(header: string, fields: Fields): string[] {
  const entries = Object.entries(fields);
  const own = entries.flatMap(([name, value]) =>
    value === undefined || value instanceof Blocks ? [] : argumentLines(name, value),
  );
  const nested = entries.flatMap(([name, value]) =>
    value instanceof Blocks ? value.items.map((item) => blockLines(name, item)) : [],
  );
  const body = [own, ...nested]
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index ? ["", ...lines] : lines));
  return body.length === 0 ? [`${header} {}`] : [`${header} {`, ...indent(body), "}"];
}

export function resourceLines(
  type: string,
  name: string,
  fields: Fields,
  ignored: readonly string[] | "all",
): string[] {
  const list = expression(ignored === "all" ? ignored : `[${ignored.join(", ")}]`);
  const lifecycle = new Blocks(ignored.length > 0 ? [{ ignore_changes: list }] : []);
  return blockLines(`resource ${quote(type)} ${quote(name)}`, { ...fields, lifecycle });
}

/** Text from the cluster cannot end the comment. */
export function commentLines(text: string): string[] {
  const lines = text.replace(/[\s\p{C}]+/gu, " ").match(new RegExp(`\\S.{0,${LINE_WIDTH - 3}}(?= |$)|\\S+`, "g")) ?? [];
  return lines.map((line) => `# ${line}`);
}

/** As `fmt` would leave it. */
export function formatted(lines: readonly string[]): string {
  const text = `${lines.join("\n")}\n`;
  return splice(text, alignment(text));
}

export function requirementLines(source: string, version: string): string[] {
  const entry = ["proxmox = {", ...indent([`source = ${quote(source)}`, `version = ${quote(version)}`]), "}"];
  return ["terraform {", ...indent(["required_providers {", ...indent(entry), "}"]), "}"];
}
