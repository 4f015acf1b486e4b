// After a restore under another VMID: gives that VMID to the block and to state.

import { ChangeDraft } from "../../drift/change.ts";
import { editSettings, type SettingRequest } from "../../drift/edit-settings.ts";
import type { ArgumentOptions } from "../../drift/set-arguments.ts";
import { REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import { describeGuests } from "../../project/matching.ts";
import type { Project } from "../../project/project.ts";
import { writtenVmid } from "../../project/reattach.ts";
import { withStoredValues } from "../../project/stored-values.ts";
import { PROVIDERS, providerOf } from "../../providers/registry.ts";
import { mapConcurrently } from "../../support/collections.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { type EntryChange, stateChangesFor } from "../entry-changes.ts";
import { readSettled } from "../live-config.ts";
import type { Joined, Link, Linked } from "./link.ts";
import type { Stages } from "./stages.ts";

const RERUN = tfpx("relink");

/** What belongs to the guest, as its HA resource or its firewall rules do, has to follow its VMID. */
const isFollower: ArgumentOptions["isFollower"] = ({ instance }) => {
  const type = instance?.resourceType ?? "";
  return PROVIDERS.some(({ haTypes, otherTypes }) => haTypes.has(type) || otherTypes.has(type));
};

/** State keeps the old node, which the next stage treats as that of any guest that has moved. */
function renumbered({ type, state, stored, guest }: Joined): JsonObject {
  const copy = state.attributes[type.vmidArgument];
  return {
    ...state.attributes,
    ...(Number(copy) === stored.vmid && { [type.vmidArgument]: guest.vmid }),
    ...type.identity({ ...guest, node: stored.node }),
  };
}

/** A disk that is a resource of its own stores its guest's id, and a change of that would replace it. */
function followingHolders({ state }: Project, guests: readonly EntryChange[]): EntryChange[] {
  const ids = new Map(
    guests.map(({ old, attributes }) => [`${old.provider.text} ${old.attributes.id}`, attributes.id]),
  );
  return (state?.instances ?? []).flatMap((old) => {
    const name = old.mode === "managed" && providerOf(old.type)?.idHolders.get(old.type);
    const id = name && ids.get(`${old.provider.text} ${old.attributes[name]}`);
    return id ? { old, address: old.address, attributes: { ...old.attributes, [name]: id } } : [];
  });
}

function explainOtherVmid({ instance, type, guest }: Joined, written: number): Diagnostic {
  const what = Number.isNaN(written)
    ? "cannot be evaluated"
    : `is ${written}, which is neither the old one nor the new`;
  const message = `it has been restored as ${describeGuests([guest])}, but its ${type.vmidArgument} ${what}`;
  const advice = `Make the configuration give ${guest.vmid} for it, and run ${mention(RERUN)} again.`;
  return problem("no-safe-edit", instance.address, message, advice, instance.block);
}

export async function renumber(
  stages: Stages,
  restored: readonly Joined[],
  allowsSideEffects: boolean,
): Promise<Linked> {
  if (restored.length === 0) return { links: [], diagnostics: [] };
  const { instances } = withStoredValues(stages.project);
  const [declined, requests] = [new Map<Joined, Diagnostic>(), new Map<SettingRequest, Joined>()];
  await mapConcurrently(restored, REQUESTS_AT_ONCE, async (each) => {
    const read = await readSettled(each.where, each.guest, each.instance.address, true);
    if ("severity" in read) declined.set(each, { ...read, message: read.message.replace("imported", "relinked") });
  });
  for (const each of restored.filter((candidate) => !declined.has(candidate))) {
    const { instance, type, stored, guest } = each;
    const written = writtenVmid(instances.get(instance.address) ?? instance, type);
    if (written === undefined || written === guest.vmid) continue;
    const edits = [{ kind: "set" as const, path: type.vmidArgument, value: guest.vmid }];
    if (written !== stored.vmid) declined.set(each, explainOtherVmid(each, written));
    else requests.set({ address: instance.address, edits, setting: "VMID", shown: String(guest.vmid) }, each);
  }

  const draft = new ChangeDraft(stages.project);
  const options = { allowsSideEffects, isFollower, rerun: RERUN };
  for (const [request, outcome] of await editSettings(draft, [...requests.keys()], options))
    if ("severity" in outcome) declined.set(requests.get(request) as Joined, outcome);
  const linked = restored.filter((each) => !declined.has(each));
  const changes = linked.map((each) => ({ old: each.state, address: each.address, attributes: renumbered(each) }));
  const { files, intents } = draft.build("");
  await stages.add({
    files,
    state: stateChangesFor(stages.document, [...changes, ...followingHolders(stages.project, changes)]),
    intents: [...intents, ...linked.map(({ instance }) => ({ address: instance.address, argument: "id" }))],
  });
  const linkOf = ({ instance, stored, guest, evidence }: Joined): Link => ({
    address: instance.address,
    cause: "restore",
    method: "state",
    was: stored.vmid,
    vmid: guest.vmid,
    evidence,
  });
  return { links: linked.map(linkOf), diagnostics: [...declined.values()] };
}
