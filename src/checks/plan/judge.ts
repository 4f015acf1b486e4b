import { byteOrder } from "../../support/text.ts";
import type { Evidence, Finding, PlanRule } from "./evidence.ts";
import { blankVolume } from "./rules/blank-volume.ts";
import { detachedDisk } from "./rules/detached-disk.ts";
import { duplicateGuest } from "./rules/duplicate-guest.ts";
import { forgottenGuest } from "./rules/forgotten-guest.ts";
import { replacedByDisks } from "./rules/replaced-by-disks.ts";
import { replacedByFile } from "./rules/replaced-by-file.ts";
import { replacedByNode } from "./rules/replaced-by-node.ts";
import { replacedVolume } from "./rules/replaced-volume.ts";
import { sharedVolume } from "./rules/shared-volume.ts";

export const PLAN_RULES: readonly PlanRule[] = [
  replacedByNode,
  replacedByDisks,
  replacedByFile,
  replacedVolume,
  duplicateGuest,
  forgottenGuest,
  detachedDisk,
  blankVolume,
  sharedVolume,
];

/** Every reason to refuse a plan, in order of address. */
export function judge(evidence: Evidence): Finding[] {
  const findings = PLAN_RULES.flatMap(({ id, check }) => check(evidence).map((finding) => ({ rule: id, ...finding })));
  return findings.sort((a, b) => byteOrder(a.address, b.address));
}
