import { callsTo } from "../hcl/configuration/configuration.ts";
import type { Span } from "../hcl/source.ts";
import type { Project } from "../project/project.ts";
import { EditContext } from "../rewrite/site.ts";
import { nextStepOf } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { locate } from "../support/location.ts";
import type { Finding } from "./finding.ts";
import { isSilenced } from "./silence.ts";

/** A notice's own place, then its block, then the calls that lead there, innermost first. */
function placesOf(project: Project, { address, location }: Diagnostic): Span[] {
  const instance = address === undefined ? undefined : project.instanceOf(address);
  const blocks = instance ? [...callsTo(instance.module), instance].reverse().map(({ block }) => block) : [];
  const file = location && project.configuration.working.files.read(location.path);
  const start = file?.text.split("\n", (location?.line ?? 1) - 1).reduce((sum, line) => sum + line.length + 1, 0);
  return [...(file && start !== undefined ? [{ file, start, end: start }] : []), ...blocks];
}

/** Those that no comment silences, each at the nearest text that is the user's own to change. */
export function findingsFrom(
  project: Project,
  notices: readonly Diagnostic[],
  { heedsComments = true } = {},
): Finding[] {
  const { files, configuration, options } = project;
  const site = new EditContext(files, configuration, { top: "/", neighbours: [], paths: [] });
  return notices.flatMap((notice) => {
    const { code: rule, address, message, cures } = notice;
    const [severity, nextStep] = [
      notice.severity === "problem" ? ("problem" as const) : ("warning" as const),
      nextStepOf(notice),
    ];
    const unit = configuration.working.unit?.file;
    const places = [...placesOf(project, notice), ...(unit ? [{ file: unit, start: 0, end: 0 }] : [])];
    if (heedsComments && places.some((place) => isSilenced(rule, place))) return [];
    const place = places.find(({ file }) => !site.protects(file)) ?? places[0];
    const addresses = address === undefined ? [] : [address];
    return [
      {
        rule,
        severity,
        root: options.directory,
        addresses,
        location: place && locate(place),
        message,
        nextStep,
        cures,
      },
    ];
  });
}
