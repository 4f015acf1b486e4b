import { callsTo } from "../hcl/configuration/configuration.ts";
import type { Span } from "../hcl/source.ts";
import type { Notice } from "../project/notice.ts";
import type { Project } from "../project/project.ts";
import { EditContext } from "../rewrite/site.ts";
import { type Finding, locate } from "./finding.ts";
import { isSilenced } from "./silence.ts";

/** A notice's own place, then its block, then the calls that lead there, innermost first. */
function placesOf(project: Project, { address, at }: Notice): Span[] {
  const instance = address === undefined ? undefined : project.instanceOf(address);
  const blocks = instance ? [...callsTo(instance.module), instance].reverse().map(({ block }) => block) : [];
  return [...(at ? [at] : []), ...blocks];
}

/** Those that no comment silences, each at the nearest text that is the user's own to change. */
export function findingsFrom(project: Project, notices: readonly Notice[], { heedsComments = true } = {}): Finding[] {
  const { files, configuration, options } = project;
  const site = new EditContext(files, configuration, { top: "/", neighbours: [], paths: [] });
  return notices.flatMap((notice) => {
    const { code: rule, severity, address, message, nextStep } = notice;
    const unit = configuration.working.unit?.file;
    const places = [...placesOf(project, notice), ...(unit ? [{ file: unit, start: 0, end: 0 }] : [])];
    if (heedsComments && places.some((place) => isSilenced(rule, place))) return [];
    const place = places.find(({ file }) => !site.protects(file)) ?? places[0];
    const addresses = address === undefined ? [] : [address];
    return [
      { rule, severity, root: options.directory, addresses, location: place && locate(place), message, nextStep },
    ];
  });
}
