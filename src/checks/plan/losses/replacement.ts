import { configuredNode } from "../../../drift/nodes/configured.ts";
import { pushing } from "../../../drift/nodes/explain.ts";
import { toPlain } from "../../../hcl/values.ts";
import { leftOutByImport } from "../../../project/incomplete.ts";
import { actionOf, replacedBy } from "../../../providers/planned.ts";
import { providerOf } from "../../../providers/registry.ts";
import { entryAt } from "../../../providers/table.ts";
import { isOnline } from "../../../pve/cluster.ts";
import { groupBy, unique } from "../../../support/collections.ts";
import { type Advice, command, cure, tfpx } from "../../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../../support/diagnostic.ts";
import { listed } from "../../../support/text.ts";
import { formatPath, parsePath, valueAt } from "../../../terraform/attribute-path.ts";
import { isUnknownAt } from "../../../terraform/plan.ts";
import type { Declares } from "../branches.ts";
import { type Cause, describeCauses, differences, instanceAt, isBeforeEdit, isUnset } from "../causes.ts";
import { addToList, setToFalse } from "../cures.ts";
import { type AffectedGuest, type Evidence, isDestroyed, nameOf, type Objection } from "../evidence.ts";
import { refuseIfDeclaredElsewhere } from "./elsewhere.ts";
import { explainDiskReplacement } from "./volumes.ts";

type Explain = (guest: AffectedGuest, paths: readonly string[], evidence: Evidence) => Objection;

const ACCEPT = "If you do want a new guest, plan with -replace for it.";

function all(paths: readonly string[]): string {
  return listed(paths, paths.length);
}

function ignoring(address: string, paths: readonly string[], evidence: Evidence): Advice {
  return cure`To keep the guest as it is, ${addToList(address, "ignore_changes", paths, evidence)}.`;
}

/** A clone block that shares the guest's node changes with it, and replaces a guest that would otherwise migrate. */
function isNodeArgument({ type, found, planned }: AffectedGuest, path: string): boolean {
  return type.nodeArguments.some((name) => path === name || (planned.node !== found?.node && path.endsWith(name)));
}

const explainNode: Explain = (
  { address, live, found, stored, planned, cluster, change, type },
  _paths,
  { configuration },
) => {
  const [code, node, sync] = [
    "replaced-by-node" as const,
    live?.node ?? found?.node ?? "",
    tfpx("sync-nodes", address),
  ];
  if (planned.node === undefined) {
    const advice = [
      node === stored?.node
        ? `Set its node to ${node}, or to any value that a plan knows.`
        : cure`Run ${sync}, which pins it to ${node}.`,
    ];
    return { code, because: "its node is not known until apply", advice };
  }
  if (stored?.node === planned.node && node !== planned.node)
    return { code, because: `it has moved from ${planned.node} to ${node}`, advice: cure`Run ${sync}.` };
  // push-nodes finds the guest under its address in state, and reads the node without a plan.
  const instance = change.previousAddress ? undefined : instanceAt(configuration, address);
  const written = instance && configuredNode({ instance, type }, configuration).configured;
  const isWritten = written?.kind === "known" && written.nodes.includes(planned.node);
  const push = stored && isWritten && pushing(address, live, cluster, [planned.node]);
  const advice = [
    cure`To keep it on ${node}, run ${tfpx("sync-nodes", address, "--prefer", "cluster")}.`,
    push
      ? cure`To move it, ${push}, and plan again.`
      : `To move it, migrate it to ${planned.node} in PVE, and plan again.`,
  ];
  return { code, because: `it is on ${node} and the configuration says ${planned.node}`, advice };
};

/** An import reads only what PVE keeps, so state then lacks every argument that says how the guest was made. */
function isLeftOutByImport(guest: AffectedGuest, path: string, { configuration }: Evidence): boolean {
  const { address, type, change, history } = guest;
  if (change.isImporting) return true;
  const isCreationOnly = (each: string): boolean => type.creationOnly.test(each) || type.creationOnly.test(`${each}[`);
  if (differences(history.stored, {}).map(formatPath).some(isCreationOnly)) return false;
  const value = valueAt(history.stored, path);
  const isPlanned = !isUnset(valueAt(change.after, path)) || isUnknownAt(change, parsePath(path));
  if (isUnset(value) && isPlanned && (isCreationOnly(path) || value === null || value === undefined)) return true;
  // Where `ignore_changes` hides what the import left out, the block may never have had this argument either.
  const written = [...(instanceAt(configuration, address)?.arguments() ?? [])].filter(
    ([, each]) => !isUnset(toPlain(each) ?? each.kind === "unknown"),
  );
  return !isPlanned && written.some(([each]) => !each.endsWith("]") && isCreationOnly(each));
}

const explainImport: Explain = ({ address, change, stored, type, version, history }, paths, evidence) => {
  const attach = tfpx("import", "--vmid", String(stored?.vmid), "--to", address);
  const forget = command(...evidence.binary, "state", "rm", change.previousAddress ?? address);
  const entry = {
    instance: instanceAt(evidence.configuration, address),
    type,
    state: { attributes: history.stored ?? {} },
  };
  const giving =
    leftOutByImport(entry, version).length > 0
      ? cure`To give state what it lacks, run ${tfpx("relink", address)}.`
      : cure`To give state what it lacks, run ${forget}, then ${attach}.`;
  return {
    code: "replaced-after-import",
    because: `state does not have ${all(paths)} as the block does, as happens after an import`,
    advice: [
      !change.isImporting && paths.some((path) => isUnset(valueAt(change.before, path))) && giving,
      ignoring(
        address,
        unique(
          paths.map((path) =>
            path.replace(/^(\w+)\[0\].*/, (whole, name) => (isUnset(change.before?.[name]) ? name : whole)),
          ),
        ),
        evidence,
      ),
      ACCEPT,
    ].flat(),
  };
};

/** The managed file behind an argument, unless it is the owner who gives that file other content. */
function explainFile(
  guest: AffectedGuest,
  path: string,
  causes: readonly Cause[],
  evidence: Evidence,
): Objection | undefined {
  const id = valueAt(guest.change.before, path);
  const sources = causes.map(({ source }) => source);
  for (const resource of evidence.resources.values()) {
    const { change, stored } = resource;
    const type = guest.provider.fileTypes.get(change.type);
    const node = stored && type?.read(stored)?.node;
    if (!type || !node || (stored.id !== id && !sources.includes(change.address))) continue;
    const say = (what: string, ...advice: Advice[]): Objection => ({
      code: "replaced-by-file",
      because: `${change.address}, its ${path}, ${what}`,
      advice: [...advice, ignoring(guest.address, [path], evidence), ACCEPT].flat(),
    });
    const action = actionOf(change);
    if (action === "create" && !isOnline(guest.cluster, node)) {
      const isShared = [...guest.cluster.storages.values()].some(
        (each) => each.get(type.read(stored)?.storage ?? "")?.shared,
      );
      const repoint = cure`Run ${tfpx("sync-nodes")}, which points the file at a node that is up.`;
      // Sparing the guest alone would not help, since the apply would still fail at the file.
      const advice = isShared ? repoint : `Wait for ${node}.`;
      return { ...say(`is on ${node}, which is down, and the provider takes it for deleted`), advice };
    }
    if (action === "create") return say(`is no longer on ${node}, and would be made again`);
    if (action !== "replace") continue;
    if (replacedBy(change).includes(type.nodeArgument))
      return say(`leaves ${node}`, `Set the file's ${type.nodeArgument} back to ${node}, apart from the guests' node.`);
    const own = causes.filter(({ source }) => source === change.address);
    if (own.length === 0) continue;
    const keep =
      type.refetchArgument &&
      cure`To keep the file that you have, ${setToFalse(change.address, type.refetchArgument, evidence)}.`;
    return say("has changed at its source or on the storage, and would be replaced", keep || []);
  }
  return undefined;
}

function explainArgument(guest: AffectedGuest, path: string, evidence: Evidence): Objection[] {
  const causes = evidence.causes.ofArgument(guest.history, parsePath(path));
  const byFile = explainFile(guest, path, causes, evidence);
  if (byFile || causes.length === 0) return byFile ? [byFile] : [];
  const advice = ignoring(guest.address, [path], evidence);
  if (causes.every(({ kind, source }) => kind === "drift" && source === guest.address)) {
    const adopt = `To adopt the change, give ${path} the value that the guest has now.`;
    return [{ code: "replaced-by-drift", because: `${path} changed on the cluster`, advice: [advice, adopt].flat() }];
  }
  return [
    {
      code: "replaced-by-input",
      because: `${path} changes with no edit of it: ${describeCauses(causes)}`,
      advice: [advice, ACCEPT].flat(),
    },
  ];
}

/** `--keep-data` grows a kept volume to the size that the owner wrote, and refuses to shrink it. */
function isKeptResize({ history }: AffectedGuest, path: string, { keepsData, causes }: Evidence): boolean {
  const steps = parsePath(path);
  return keepsData && steps.at(-1) === "size" && causes.ofArgument(history, steps).length === 0;
}

function objectionsTo(guest: AffectedGuest, evidence: Evidence): Objection[] {
  const { change, type, history } = guest;
  const paths = replacedBy(change);
  if (paths.length === 0) {
    const causes = change.reason === "replace_by_triggers" ? evidence.causes.ofChange(history) : undefined;
    if (!causes)
      return [{ code: "unknown-action", because: "of a reason that tfpx does not know", advice: "Read the plan." }];
    const because = `of its replace_triggered_by, and no edit is behind that: ${describeCauses(causes)}`;
    const advice = [
      "To keep the guest, take that trigger out of replace_triggered_by until the change has been applied.",
      ACCEPT,
    ];
    return causes.length === 0 ? [] : [{ code: "replaced-by-trigger", because, advice }];
  }
  const kindOf = (path: string): string => {
    if (isNodeArgument(guest, path)) return "node";
    const isDisk = type.diskArguments.includes(String(parsePath(path)[0])) && !type.replacingFileArguments?.test(path);
    const isNewDisk = isDisk && !type.creationOnly.test(path) && !change.isImporting;
    return !isNewDisk && isLeftOutByImport(guest, path, evidence) ? "import" : isDisk ? "disks" : "other";
  };
  const { node, disks, import: leftOut, other = [] } = Object.fromEntries(groupBy(paths, kindOf));
  // After an import, no difference between the block and its guest is known to be an edit.
  if (leftOut && !node) return [explainImport(guest, [...leftOut, ...(disks ?? []), ...other], evidence)];
  const isReplacedAnyway = other.length > 0;
  const costly = (disks ?? []).filter((path) => !(isReplacedAnyway && isKeptResize(guest, path, evidence)));
  return [
    ...(node ? [explainNode(guest, node, evidence)] : []),
    ...(costly.length > 0 ? [explainDiskReplacement(guest, costly)] : []),
    ...other.flatMap((path) => explainArgument(guest, path, evidence)),
  ];
}

/** A replacement passes only if the owner's edit is behind every argument that forces it. */
export function judgeReplacement(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const { address, change, history } = guest;
  const fate = isDestroyed(guest)
    ? "destroyed and created again"
    : "left outside state, and another created in its place";
  const [loss, paths] = [`${nameOf(guest)} would be ${fate}`, replacedBy(change)];
  const objections = objectionsTo(guest, evidence);
  const hasOldValues: Declares = (configuration) =>
    evidence.causes.editsBehind(history).some((edit) => isBeforeEdit(configuration, edit));
  if (objections.length === 0) return refuseIfDeclaredElsewhere(address, loss, hasOldValues, evidence);
  return objections.map(({ code, because, advice }) => {
    const isComplete = paths.every((path) => because.includes(path));
    return problem(
      code,
      address,
      `${loss}, because ${because}${isComplete ? "" : ` (replaced for ${all(paths)})`}`,
      advice,
    );
  });
}

/** Another provider's resource concerns the guard only where a guest's drift is what replaces it. */
export function judgeDependents(evidence: Evidence, refused: ReadonlySet<string | undefined>): Diagnostic[] {
  const { resources, guests, causes } = evidence;
  const byAddress = new Map(guests.map((guest) => [guest.address, guest]));
  const isDrift = ({ kind, source, through }: Cause): boolean => {
    const isProxmox = !!providerOf(resources.get(source)?.change.type ?? "");
    // What belongs to a guest that was deleted must be made again with it.
    const isCause = kind === "drift" ? isProxmox : kind === "vanished" && isProxmox && !byAddress.has(source);
    return isCause && through.some((each) => byAddress.has(each)) && !through.some((each) => refused.has(each));
  };
  return [...resources.values()].flatMap((resource) => {
    const { change } = resource;
    const found =
      actionOf(change) === "replace" && !change.type.startsWith("proxmox_")
        ? causes.ofChange(resource).filter(isDrift)
        : [];
    const [first] = found;
    if (!first) return [];
    const [guest, argument] = [byAddress.get(first.source), String(parsePath(first.path ?? "")[0])];
    const paths = unique(replacedBy(change).map((path) => String(parsePath(path)[0])));
    const isMove = guest?.type.nodeArguments.includes(argument) && guest.planned.node !== guest.found?.node;
    const advice = [
      paths.length > 0 && cure`To keep it, ${addToList(change.address, "ignore_changes", paths, evidence)}.`,
      paths.length === 0 && isMove && cure`Run ${tfpx("sync-nodes", first.source)}.`,
      paths.length === 0 &&
        !isMove &&
        (guest
          ? `Give ${first.path} the value that the guest has now.`
          : `Do not apply until ${first.source} can be read again.`),
    ];
    return problem(
      "dependent-replaced",
      change.address,
      `it would be replaced, with no edit behind that: ${describeCauses(found)}`,
      advice,
    );
  });
}

/** Once a refresh has stored such drift, the next plan replaces the guest, and that looks like the owner's edit. */
export function judgeRefresh(guest: AffectedGuest, { mode }: Evidence): Diagnostic[] {
  const { address, type, version, change, history } = guest;
  if (mode !== "refresh-only" || !change.before) return [];
  const paths = differences(history.stored, change.before)
    .map(formatPath)
    .filter(
      (path) =>
        type.diskArguments.includes(String(parsePath(path)[0])) ||
        entryAt(type.fields, path, version)?.change === "replace",
    )
    .filter((path) => !type.nodeArguments.includes(path));
  const message = `${listed(paths)} changed on the cluster, and once state has that, the guard takes a plan that undoes it for your edit`;
  return paths.length === 0
    ? []
    : [warning("drift-stored", address, message, "Give the block what the guest has before the next apply.")];
}
