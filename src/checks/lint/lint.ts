import type { Project } from "../../project/project.ts";
import { problem } from "../../support/diagnostic.ts";
import { combine, type Report, reportOf } from "../finding.ts";
import { findingsFrom } from "../notices.ts";
import { cloneSourceNode } from "./rules/clone-source-node.ts";
import { diskOrder } from "./rules/disk-order.ts";
import { duplicateVmid } from "./rules/duplicate-vmid.ts";
import { fileSharesNode } from "./rules/file-shares-node.ts";
import { haFixedNode } from "./rules/ha-fixed-node.ts";
import { ignoredNode } from "./rules/ignored-node.ts";
import { iothreadController } from "./rules/iothread-controller.ts";
import { querySecret } from "./rules/query-secret.ts";
import { stalePin } from "./rules/stale-pin.ts";
import { configuredGuests, type Rule, type Subject } from "./subject.ts";
import { unreadableParts } from "./unreadable.ts";

export const LINT_RULES: readonly Rule[] = [
  duplicateVmid,
  iothreadController,
  haFixedNode,
  ignoredNode,
  fileSharesNode,
  cloneSourceNode,
  diskOrder,
  stalePin,
  querySecret,
];

/** Applies the rules that need neither state nor a cluster. What cannot be evaluated is never a fault. */
export function lint(project: Project, variants: Subject["variants"]): Report {
  const resources = [...project.configuration.instances.values()].filter(({ block }) => block.type === "resource");
  const subject = { project, resources, guests: configuredGuests(project, resources), variants };
  const notices = LINT_RULES.flatMap(({ id, check }) =>
    check(subject).map(({ address, at, message, nextStep }) => problem(id, address, message, nextStep, at)),
  );
  return combine([reportOf({ findings: findingsFrom(project, notices) }), unreadableParts(project)]);
}
