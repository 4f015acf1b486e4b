// After the binary's own import, an upgrade of the provider or a change of type: writes the entry anew.

import { leftOutByImport, unreadableAttributes } from "../../project/incomplete.ts";
import type { Project } from "../../project/project.ts";
import { listed } from "../../support/text.ts";
import { stateChangesFor } from "../entry-changes.ts";
import { type Pair, rebuildEntries } from "../rebuild.ts";
import type { Joined, Link, Linked } from "./link.ts";
import type { Stages } from "./stages.ts";

export interface Renewal extends Pair {
  readonly link: Link;
}

/** @param joined With the block that the new entry is for. */
export function renewalOf(joined: Joined, cause: Link["cause"], evidence: string, was?: string): Renewal {
  const { instance, provider, type, state, where, guest } = joined;
  const block = { instance, provider, type, kind: type.kind, isTemplate: !!guest.template, importBlock: undefined };
  return {
    old: state,
    match: { ...block, ...where, guest },
    link: { address: instance.address, cause, method: "state", was, vmid: guest.vmid, evidence },
  };
}

/** Empty if the entry will do as it is. */
export function renewalIfNeeded(project: Project, joined: Joined): Renewal[] {
  const { version } = project.versionOf(joined.provider);
  const [unreadable, missing] = [unreadableAttributes(joined, version), leftOutByImport(joined, version)];
  if (unreadable.length > 0)
    return [renewalOf(joined, "upgrade", `${joined.evidence}; the provider cannot read its ${listed(unreadable)}`)];
  return missing.length > 0 ? [renewalOf(joined, "import", `${joined.evidence}; state lacks ${listed(missing)}`)] : [];
}

export async function renew(stages: Stages, renewals: readonly Renewal[], allowsSideEffects: boolean): Promise<Linked> {
  const { rebuilt, files, intents, diagnostics } = await rebuildEntries(stages.project, renewals, {
    allowsSideEffects,
  });
  const links = new Map(renewals.map(({ old, link }) => [old, link]));
  // An entry that waits for a `moved` block keeps its address, since that block may move a whole resource.
  const changes = rebuilt.map((each) => (links.get(each.old)?.was ? each : { ...each, address: each.old.address }));
  await stages.add({ files, intents, state: stateChangesFor(stages.document, changes) });
  return { links: rebuilt.flatMap(({ old }) => links.get(old) ?? []), diagnostics };
}
