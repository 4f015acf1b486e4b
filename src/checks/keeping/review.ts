// What `--keep-data` keeps of a plan and what it refuses, and what any plan means for volumes that wait with a holder.
import type { LiveCluster } from "../../project/clusters.ts";
import {
  clusterName,
  describeHeld,
  explainUnread,
  findHeld,
  type Held,
  type HeldVolumes,
  howToFinish,
  onHolder,
} from "../../project/keeping/held.ts";
import type { KeepOrder } from "../../project/keeping/order.ts";
import { descriptionOf } from "../../project/matching.ts";
import type { Project } from "../../project/project.ts";
import type { PlannedGuest } from "../../providers/planned.ts";
import { notedSize, parseDrive } from "../../pve/drives.ts";
import { readIdentity } from "../../pve/guests.ts";
import { command, mention } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import { Discretion } from "../impact/discretion.ts";
import type { GuestReading, Keeps } from "../impact/reading.ts";
import { volumeEffect } from "../impact/volumes.ts";
import { isAllowedBy, type PlanCheckOptions } from "../plan/check-plan.ts";
import { type Evidence, isCreated, isDestroyed } from "../plan/evidence.ts";
import type { Observer } from "../plan/observe.ts";
import { chooseVolumes, type Obstacle, type PlacedVolume, placeHeld } from "./choose.ts";
import { blankBootWarnings, heirOf } from "./heir.ts";
import { chooseHolderVmid, chooseRoot, firstHolderVmid } from "./holder.ts";
import { buildingNodes, ofGuest, ofNodes, ofPlan, storagesOf } from "./obstacles.ts";
import { checkPrivileges } from "./privileges.ts";

interface Subject {
  readonly project: Project;
  readonly evidence: Evidence;
  readonly observer: Observer;
  readonly readings: ReadonlyMap<PlannedGuest, GuestReading>;
}

export interface KeepingOptions extends PlanCheckOptions {
  /** False if the providers' requests go past the gate. */
  readonly isGated?: boolean;
}

interface Decision {
  readonly kept: readonly PlacedVolume[];
  readonly obstacles: readonly Obstacle[];
  readonly order?: KeepOrder;
}

export interface KeepingReview {
  readonly diagnostics: readonly Diagnostic[];
  readonly keeps: ReadonlyMap<PlannedGuest, Keeps>;
  readonly orders: readonly KeepOrder[];
}

const refusal = (because: string, advice: Obstacle["advice"]): Decision => ({
  kept: [],
  obstacles: [{ because, advice }],
});

async function decideAnew(
  subject: Subject,
  planned: PlannedGuest,
  where: LiveCluster,
  taken: Set<number | undefined>,
): Promise<Decision> {
  const { project, evidence, readings } = subject;
  const reading = readings.get(planned) ?? { whyUnread: "it was not read" };
  if ("whyUnread" in reading)
    return refusal(`its volumes are not known: ${reading.whyUnread}`, "Put that right, and plan again.");
  const { guest, volumes } = reading;
  const { kept, obstacles } = chooseVolumes(guest, volumes, evidence.resources.values());
  if (kept.length === 0) return { kept, obstacles };
  const { address, change, live, current } = guest;
  const lineage = project.state?.lineage;
  if (!lineage)
    return refusal(
      "its state has no lineage by which a later run could find the volumes",
      "Run tfpx where the state can be read.",
    );
  const [storages, holder] = [
    storagesOf(kept),
    await chooseHolderVmid(where, firstHolderVmid(live.vmid, project.options.env), taken),
  ];
  const root = live.type === "lxc" ? await chooseRoot(where, guest, storages[0] ?? "") : undefined;
  const noTemplate = {
    because: `${live.node} has no container template from which to make the container that holds the volumes meanwhile`,
    advice: `Download any there, however small: ${mention(command("pveam", "available"))} lists them.`,
  };
  const migrates = buildingNodes(guest, where.cluster).some((node) => node !== live.node);
  const { name } = descriptionOf(live);
  const old = { vmid: live.vmid, name, macs: [], ...(await readIdentity(where.client, live)), boot: current.boot };
  const record = {
    lineage,
    address,
    previousAddress: change.previousAddress,
    cluster: clusterName(where.cluster),
    kind: live.type,
    holder: { vmid: holder, node: live.node },
    old,
    volumes: kept.map(({ from, to, drive }) => ({ from, to, ...drive })),
  };
  const parties = {
    kind: live.type,
    holder,
    guests: [live.vmid, guest.planned.vmid],
    pool: live.pool,
    storages,
    migrates,
  };
  const access = await checkPrivileges(where, parties);
  return {
    kept,
    order: {
      client: where.client,
      record,
      parameters: { ...root, pool: access.pool },
      heir: heirOf(planned, evidence.guests),
    },
    obstacles: [
      ...obstacles,
      ...ofPlan(guest),
      ...ofNodes(guest, where.cluster, live.node, kept),
      ...(await ofGuest(where, guest, kept)),
      ...(live.type === "lxc" && !root ? [noTemplate] : []),
      ...access.obstacles,
    ],
  };
}

/** For a guest that the plan creates while its volumes wait with a holder. */
async function decideAgain(
  { project, evidence }: Subject,
  guest: PlannedGuest,
  where: LiveCluster,
  held: Held,
): Promise<Decision> {
  const { record } = held;
  const { kind, holder } = record;
  if (kind !== guest.type.kind || record.cluster !== clusterName(where.cluster))
    return refusal(
      `its volumes wait with guest ${holder.vmid} of another kind or cluster`,
      "Put its block back as it was.",
    );
  const waiting = record.volumes.map((each) => {
    const drive = parseDrive(held.live?.config[each.from] ?? each.volume);
    return { from: each.from, drive, bytes: notedSize(drive) };
  });
  const { kept, obstacles } = placeHeld({ ...guest, version: project.versionOf(guest.provider).version }, waiting);
  const migrates = buildingNodes(guest, where.cluster).some((node) => node !== holder.node);
  const { pool } = where.cluster.guests.get(holder.vmid) ?? {};
  const parties = {
    kind,
    holder: holder.vmid,
    guests: [guest.planned.vmid],
    pool,
    storages: storagesOf(kept),
    migrates,
  };
  const volumes = record.volumes.map((each) => ({
    ...each,
    to: kept.find(({ from }) => from === each.from)?.to ?? each.to,
  }));
  return {
    kept,
    order: {
      client: where.client,
      record: { ...record, address: guest.address, volumes },
      resumes: record,
      heir: heirOf(guest, evidence.guests),
    },
    obstacles: [
      ...obstacles,
      ...ofPlan(guest),
      ...ofNodes(guest, where.cluster, holder.node, kept),
      ...(await checkPrivileges(where, parties)).obstacles,
    ],
  };
}

function keepsOf({ change }: PlannedGuest, kept: readonly PlacedVolume[]): Keeps {
  const discretion = new Discretion(change);
  const effects = kept.map(({ from, to, drive, bytes }) => {
    const effect = volumeEffect("keep-volume", { key: from, drive }, bytes, discretion);
    return from === to ? effect : { ...effect, message: `${effect.message}, as ${to}` };
  });
  return { volumes: kept.map(({ drive }) => drive.volume), effects };
}

/** `--allow` does not silence these: it would turn a wish to keep the data into its loss. */
function refuse({ address, change }: PlannedGuest, { because, advice }: Obstacle): Diagnostic {
  const message = `its data cannot be kept, because ${new Discretion(change).text(because)}`;
  return problem("cannot-keep-data", address, message, advice);
}

function isAbout({ record }: Held, { address, change }: PlannedGuest): boolean {
  return !change.isDeposed && [address, change.previousAddress].includes(record.address);
}

function ofOtherStates({ foreign, unread }: HeldVolumes, guests: readonly PlannedGuest[]): Diagnostic[] {
  const created = guests.filter(isCreated);
  const namesakes = foreign.filter((held) => created.some((guest) => isAbout(held, guest)));
  return [
    ...namesakes.map((held) =>
      warning(
        "volumes-held",
        held.record.address,
        `for this address, in a state that may be another, ${describeHeld(held)}`,
        ["If that is this guest, do not apply this plan: finish the rebuild with --keep-data where it began."],
      ),
    ),
    ...unread.filter(({ type }) => created.some((guest) => guest.type.kind === type)).map(explainUnread),
  ];
}

export async function reviewKeeping(subject: Subject, options: KeepingOptions): Promise<KeepingReview> {
  const { project, evidence, observer } = subject;
  const touched = evidence.guests.filter(({ action }) => action !== "none");
  const clusters = new Map<PlannedGuest, LiveCluster | UserError>();
  for (const guest of touched)
    clusters.set(guest, await (async () => observer.clusterOf(guest.address, guest.provider))().catch(orUserError));
  const found = await findHeld(
    project,
    [...clusters.values()].flatMap((each) => (each instanceof UserError ? [] : each)),
  );

  const [diagnostics, keeps, orders] = [
    ofOtherStates(found, touched),
    new Map<PlannedGuest, Keeps>(),
    [] as KeepOrder[],
  ];
  const taken = new Set(evidence.guests.map(({ planned }) => planned.vmid));
  const resumed = new Set<Held>();
  for (const guest of options.keepsData ? touched.filter(isCreated) : []) {
    const [where, held] = [clusters.get(guest), found.held.find((each) => isAbout(each, guest))];
    const isWaiting = !!held?.live && !held.isBusy && held.record.volumes.every((each) => onHolder(held, each));
    if (!where || (held ? !isWaiting : !isDestroyed(guest) && !guest.change.actions.includes("forget"))) continue;
    if (held) resumed.add(held);
    const decide = async (): Promise<Decision> => {
      if (where instanceof UserError) throw where;
      return held ? decideAgain(subject, guest, where, held) : decideAnew(subject, guest, where, taken);
    };
    const { kept, obstacles, order } = await decide().catch((error: unknown): Decision => {
      const { problem: what, cures } = orUserError(error);
      return refusal(what, cures);
    });
    keeps.set(guest, keepsOf(guest, kept));
    diagnostics.push(...obstacles.map((each) => refuse(guest, each)));
    if (!order || obstacles.length > 0) continue;
    diagnostics.push(...blankBootWarnings(guest, order.heir, options.isGated ?? true));
    orders.push(order);
  }
  for (const held of found.held.filter((each) => !resumed.has(each))) {
    const guest = touched.find((each) => isAbout(held, each) || each.address === held.record.previousAddress);
    const isRefused = guest && (options.keepsData || !isAllowedBy(options, guest.address));
    diagnostics.push(
      (isRefused ? problem : warning)("volumes-held", held.record.address, describeHeld(held), howToFinish(held)),
    );
  }
  return { diagnostics, keeps, orders };
}
