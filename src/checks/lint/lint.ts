import type { Project } from "../../project/project.ts";
import { groupBy } from "../../support/collections.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { findingsFrom } from "../findings.ts";
import { inRoot, type Report } from "../report/report.ts";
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
import { unknownTypes, unreadParts } from "./unchecked.ts";

const RULES: readonly Rule[] = [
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

/** An edit changes every instance of its block, so it is offered only if all of them need it. */
function withSafeEdits({ project, resources }: Subject, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const sizes = groupBy(resources, ({ block }) => block);
  const alike = groupBy(diagnostics, ({ code, cures }) => JSON.stringify([code, cures.map(({ steps }) => steps)]));
  return [...alike.values()].flatMap((group) =>
    group.map((diagnostic) => {
      const block = project.configuration.instances.get(diagnostic.address ?? "")?.block;
      const isForAll = group.length >= ((block && sizes.get(block)?.length) ?? 0);
      return isForAll
        ? diagnostic
        : { ...diagnostic, cures: diagnostic.cures.map(({ text }) => ({ text, steps: [] })) };
    }),
  );
}

/** Applies the rules that need neither state nor a cluster. What cannot be evaluated is never a fault. */
export function lint(project: Project, variants: Subject["variants"]): Report {
  const resources = [...project.configuration.instances.values()].filter(({ block }) => block.type === "resource");
  const subject = { project, resources, guests: configuredGuests(project), variants };
  const found = withSafeEdits(
    subject,
    RULES.flatMap((rule) => rule(subject)),
  );
  return [
    ...findingsFrom(project, [...found, ...unknownTypes(project)]),
    ...inRoot(project.options.directory, unreadParts(project)),
  ];
}
