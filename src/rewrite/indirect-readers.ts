import { basename, resolve } from "node:path";
import { subjectOf } from "../hcl/configuration/snapshot.ts";
import { unknownsBehind } from "../hcl/evaluate/fingerprint.ts";
import { isHclFile } from "../hcl/syntax/parse.ts";
import type { Value } from "../hcl/values.ts";
import { escapeRegExp } from "../support/text.ts";
import type { Baseline } from "./site.ts";

/** Whether a path with unknown parts, such as "${var.env}.yaml", could be this one. */
function couldName(pattern: Value | undefined, path: string): boolean {
  if (pattern?.kind !== "unknown" || pattern.label !== "template") return false;
  const parts = pattern.inputs.map((part) =>
    part.kind === "string" ? escapeRegExp(part.value.replace(/^.*(?<![^./])\.\//, "")) : ".*",
  );
  return /\w/.test(parts.join("")) && new RegExp(`${parts.join("")}$`).test(path);
}

/**
 * The arguments that may read a data file where the evaluator cannot follow: by handing its path to a provider, or
 * through a path that is not fully known.
 */
export function indirectReaders({ configuration, snapshot }: Baseline, path: string): string[] {
  if (isHclFile(path)) return [];
  const reads = (value: Value): boolean =>
    value.kind === "string"
      ? value.value.endsWith(basename(path)) && resolve(configuration.working.directory, value.value) === path
      : unknownsBehind(value).some(({ label, inputs }) => /^(template)?file/.test(label) && couldName(inputs[0], path));
  return [...snapshot].flatMap(([address, values]) =>
    [...values].flatMap(([argument, value]) =>
      reads(value) ? [subjectOf({ address, argument, kind: "changes" })] : [],
    ),
  );
}
