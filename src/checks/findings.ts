import { callsTo } from "../hcl/configuration/configuration.ts";
import type { SourceFile, Span } from "../hcl/source.ts";
import type { Project } from "../project/project.ts";
import { EditContext } from "../rewrite/context.ts";
import { remember } from "../support/collections.ts";
import type { Step } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { lineOf, locate } from "../support/location.ts";
import type { Report } from "./report/report.ts";

const DIRECTIVE = /(?:#|\/\/|\/\*)\s*tfpx:ignore[\s:=]+([\w-]+(?:\s*,\s*[\w-]+)*)/g;
const COMMENT_LINE = /^\s*(#|\/\/|\/\*)/;

const linesOf = new WeakMap<SourceFile, string[]>();

/** Whether `# tfpx:ignore RULE` is on the line where a span starts, or among the comments just above that line. */
function isSilenced(rule: string, span: Span): boolean {
  if (!span.file.text.includes("tfpx:ignore")) return false;
  const lines = remember(linesOf, span.file, () => span.file.text.split("\n"));
  const last = lineOf(span) - 1;
  let first = last;
  while (COMMENT_LINE.test(lines[first - 1] ?? "")) first--;
  return lines
    .slice(first, last + 1)
    .some((line) => [...line.matchAll(DIRECTIVE)].some(([, rules = ""]) => rules.split(/\s*,\s*/).includes(rule)));
}

/** A diagnostic's own place, then its block, then the calls that lead there, innermost first. */
function placesOf(project: Project, { address, location }: Diagnostic): Span[] {
  const instance = address === undefined ? undefined : project.instanceOf(address);
  const blocks = instance ? [...callsTo(instance.module), instance].reverse().map(({ block }) => block) : [];
  const file = location && project.configuration.working.files.read(location.path);
  if (!location || !file) return blocks;
  const start = file.text.split("\n", location.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
  return [{ file, start, end: start }, ...blocks];
}

/** Those that no comment silences, each at the nearest text that is the user's own to change. */
export function findingsFrom(
  project: Project,
  diagnostics: readonly Diagnostic[],
  { heedsComments = true } = {},
): Report {
  const { files, configuration, options } = project;
  const context = new EditContext(files, configuration, { top: "/", neighbours: [], paths: [] });
  const isPossible = (step: Step): boolean => {
    const file = step.kind === "edit" && configuration.working.files.read(step.path);
    return !file || !(context.protects(file) || file.path.endsWith(".json"));
  };
  return diagnostics.flatMap((diagnostic) => {
    const unit = configuration.working.unit?.file;
    const places = [...placesOf(project, diagnostic), ...(unit ? [{ file: unit, start: 0, end: 0 }] : [])];
    if (heedsComments && places.some((place) => isSilenced(diagnostic.code, place))) return [];
    const place = places.find(({ file }) => !context.protects(file)) ?? places[0];
    const cures = diagnostic.cures.map((each) => (each.steps.every(isPossible) ? each : { ...each, steps: [] }));
    return { ...diagnostic, root: options.directory, location: place && locate(place), cures };
  });
}
