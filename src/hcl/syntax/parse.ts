import { remember } from "../../support/collections.ts";
import { attempt, UserError } from "../../support/errors.ts";
import type { SourceFile } from "../source.ts";
import type { Body } from "./ast.ts";
import { parseJson } from "./json.ts";
import { parseNative } from "./native.ts";

const parsed = new WeakMap<SourceFile, Body | UserError>();

export function isHclFile(path: string): boolean {
  return /\.(tf|tofu|tfvars)(\.json)?$|\.hcl$/.test(path);
}

export function isJson(file: SourceFile): boolean {
  return file.path.endsWith(".json");
}

/** Throws a `UserError` with the line of the first syntax error. */
export function parseFile(file: SourceFile): Body {
  const body = remember(parsed, file, () => attempt(() => (isJson(file) ? parseJson(file) : parseNative(file))));
  if (body instanceof UserError) throw body;
  return body;
}
