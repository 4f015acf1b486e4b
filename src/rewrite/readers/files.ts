// A provider or a program that is given a path reads the file where the evaluator cannot follow.
import { basename, dirname, resolve } from "node:path";
import { isConfigurationFile } from "../../hcl/configuration/definition.ts";
import { subjectOf } from "../../hcl/configuration/snapshot.ts";
import { unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import { isHclFile } from "../../hcl/syntax/parse.ts";
import { childrenOf, isPrimitive, type Value } from "../../hcl/values.ts";
import { remember } from "../../support/collections.ts";
import { ifPossible } from "../../support/errors.ts";
import { escapeRegExp } from "../../support/text.ts";
import type { Baseline } from "../context.ts";

/** Whether a path with unknown parts, such as "${var.env}.yaml", could be this one. */
function couldName(pattern: Value | undefined, path: string): boolean {
  if (pattern?.kind !== "unknown" || pattern.label !== "template") return false;
  const parts = pattern.inputs.map((part) =>
    part.kind === "string" ? escapeRegExp(part.value.replace(/^.*(?<![^./])\.\//, "")) : ".*",
  );
  return /\w/.test(parts.join("")) && new RegExp(`${parts.join("")}$`).test(path);
}

function stringsIn(value: Value): string[] {
  return value.kind === "string" ? [value.value] : childrenOf(value).flatMap(stringsIn);
}

function findReaders({ configuration: { working, instances }, snapshot }: Baseline, path: string): string[] {
  const [name, isData] = [basename(path), !isHclFile(path)];
  const word = new RegExp(`(?<![\\w.-])${escapeRegExp(name)}(?![\\w-]|\\.\\w)`);
  const locate = (text: string): string => resolve(working.directory, text);
  const isPath = (text: string): boolean => isData && text.endsWith(name) && locate(text) === path;
  const isItsDirectory = (text: string): boolean =>
    isData && text !== "" && locate(text) === dirname(path) && dirname(path) !== working.directory;
  const scriptNamesIt = (text: string): boolean =>
    text.split(/[\s"']+/).some((part) => word.test(ifPossible(() => working.files.read(locate(part)))?.text ?? ""));
  /** A command may hold the name anywhere, and may start in any directory. */
  const runsOn = (value: Value, isCommand: boolean): boolean =>
    [value, ...unknownsBehind(value).flatMap(({ inputs }) => inputs)]
      .flatMap(stringsIn)
      .some((text) => word.test(text) || isItsDirectory(text) || (isCommand && scriptNamesIt(text)));

  const reads = (value: Value, isQuery: boolean, argument: string): boolean => {
    // Scripts mention names such as main.tf without reading them, and that would rule out every edit.
    if (isConfigurationFile(name)) return isQuery && stringsIn(value).some((text) => locate(text) === path);
    if (isQuery && runsOn(value, argument === "program")) return true;
    if (isPrimitive(value)) return value.kind === "string" && isPath(value.value);
    return (
      stringsIn(value).some(isPath) ||
      unknownsBehind(value).some((call) => {
        if (call.label === "run_cmd") return runsOn(call, true);
        return isData && /^(template)?file/.test(call.label) && couldName(call.inputs[0], path);
      })
    );
  };
  return [...snapshot].flatMap(([address, values]) => {
    const isQuery = /^(data|ephemeral)$/.test(instances.get(address)?.block.type ?? "");
    if (!isData && !isQuery && !working.unit) return [];
    return [...values].flatMap(([argument, value]) =>
      reads(value, isQuery, argument) ? [subjectOf({ address, argument, kind: "changes" })] : [],
    );
  });
}

const found = new WeakMap<Baseline["snapshot"], Map<string, string[]>>();

/** The arguments that may read a file other than by `file()` with a known path. */
export function fileReaders(baseline: Baseline, path: string): string[] {
  const byPath = remember(found, baseline.snapshot, () => new Map<string, string[]>());
  return remember(byPath, path, () => findReaders(baseline, path));
}
