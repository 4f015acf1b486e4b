import { Blocks, blockLines, expression, type Fields, LINE_WIDTH } from "../hcl/block.ts";
import { indent, quote } from "../hcl/edit/render.ts";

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

export function requirementLines(source: string, version: string): string[] {
  const entry = ["proxmox = {", ...indent([`source = ${quote(source)}`, `version = ${quote(version)}`]), "}"];
  return ["terraform {", ...indent(["required_providers {", ...indent(entry), "}"]), "}"];
}
