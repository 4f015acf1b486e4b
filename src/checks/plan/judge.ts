// The guard's verdict. It starts from each loss in the plan, and lets that pass only if the owner's wish is behind it.
import { actionOf, type ResourceHistory } from "../../providers/planned.ts";
import { isUnknownType } from "../../providers/registry.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { byteOrder } from "../../support/text.ts";
import { type AffectedGuest, type Evidence, isCreated, nameOf } from "./evidence.ts";
import { addressChanges, explainAddressChanges } from "./losses/addresses.ts";
import { judgeReplacementAndNodes } from "./losses/beside-node.ts";
import { judgeCreation, judgeDropped, namesakeWarnings } from "./losses/duplicates.ts";
import { judgeRemoval } from "./losses/removal.ts";
import { judgeDependents, judgeRefresh } from "./losses/replacement.ts";
import { judgeSeparateVolume, judgeUpdate } from "./losses/volumes.ts";
import { judgeFeasibility, judgeFile, judgeMigration, leftOutWarnings } from "./obstacles/creation.ts";
import { judgeTarget } from "./obstacles/identity.ts";
import { placementWarnings } from "./placement.ts";

function judgeLosses(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  switch (guest.action) {
    case "delete":
      return judgeRemoval(guest.change, `${nameOf(guest)} would be destroyed`, evidence);
    case "forget":
      return judgeRemoval(guest.change, `${nameOf(guest)} would be left outside state`, evidence);
    case "replace":
      return judgeReplacementAndNodes(guest, evidence);
    case "update":
      return [...judgeMigration(guest), ...judgeUpdate(guest, evidence)];
    case "none":
      return [...judgeDropped(guest, evidence), ...judgeRefresh(guest, evidence)];
    case "create":
    case "rebuild":
    case "unknown":
      return [];
  }
}

/** Only the first kind of objection is given, since its cure changes the plan that the others would be about. */
function judgeGuest(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const steps = [
    judgeLosses,
    ...(isCreated(guest) ? [judgeCreation, judgeFeasibility, leftOutWarnings, namesakeWarnings] : []),
  ];
  const first = steps.reduce<Diagnostic[]>((found, step) => (found.length > 0 ? found : step(guest, evidence)), []);
  return first.some(({ severity }) => severity === "problem")
    ? first
    : [...first, ...placementWarnings(guest, evidence)];
}

/** What tfpx cannot read may hold a guest, so it passes only if it is new or the request is explicit. */
function judgeUnknown({ change, stored }: ResourceHistory, { mode }: Evidence): Diagnostic[] {
  const { address, type, actions } = change;
  const [action, advice] = [actionOf(change), "Read the plan, or upgrade tfpx."];
  if (action === "unknown" && type.startsWith("proxmox_"))
    return [
      problem("unknown-action", address, `tfpx does not know what the action "${actions.join(", ")}" does`, advice),
    ];
  if (action === "none" || !isUnknownType(type)) return [];
  const isLoss = action === "create" ? !!stored : action !== "rebuild" && mode !== "destroy";
  const message = `the plan would ${action === "rebuild" ? "replace" : action} it unchecked, because tfpx does not know the type ${type}`;
  return [(isLoss ? problem : warning)("unchecked-type", address, message, advice)];
}

/** Every reason to refuse a plan, and any warnings, in order of address. */
export function judge(all: Evidence): Diagnostic[] {
  const targets = new Map(all.affected.map((guest) => [guest, judgeTarget(guest, all)]));
  const evidence = { ...all, affected: all.affected.filter((guest) => targets.get(guest)?.length === 0) };
  const moves = addressChanges(evidence);
  const moved = new Set(moves.flatMap(({ from, to }) => [from, to]));
  const ofGuests = [
    ...[...targets.values()].flat(),
    ...explainAddressChanges(moves, evidence),
    ...evidence.affected.filter((guest) => !moved.has(guest)).flatMap((guest) => judgeGuest(guest, evidence)),
  ];
  const refusals = ofGuests.filter(({ severity }) => severity === "problem");
  const isExplained = (file: string): boolean => refusals.some(({ message }) => message.includes(`${file},`));
  const managed = [...evidence.resources.values()].filter(({ change }) => change.mode === "managed");
  const ofOthers = managed.flatMap((resource) => [
    ...judgeUnknown(resource, evidence),
    ...judgeSeparateVolume(resource, evidence),
    ...(isExplained(resource.change.address) ? [] : judgeFile(resource, evidence)),
  ]);
  const dependents = judgeDependents(evidence, new Set(refusals.map(({ address }) => address)));
  return [...ofGuests, ...ofOthers, ...dependents].sort((a, b) => byteOrder(a.address ?? "", b.address ?? ""));
}
