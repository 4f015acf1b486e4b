import { compareGuests } from "../../project/matching.ts";
import type { PveClient } from "../../pve/client.ts";
import { readGuestConfig, readHaMemberships } from "../../pve/guest-config.ts";
import { readReplicationJobs } from "../../pve/guests.ts";
import { readHaRules, withMaintenance } from "../../pve/ha.ts";
import { hasSnapshots, readBridges, readGuestStatus, readMappings } from "../../pve/migration.ts";
import { formatSize } from "../../pve/sizes.ts";
import { privilegesOn } from "../../pve/visibility.ts";
import { remember } from "../../support/collections.ts";
import { type CommandStep, cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { noteIdentity } from "../identity.ts";
import {
  bridgesUnseen,
  bytesToCopy,
  type Convoy,
  type Journey,
  nodeObstacle,
  type Obstacle,
  obstaclesTo,
} from "./obstacles.ts";
import type { Target } from "./targets.ts";

/** One migration. */
export interface Step extends Journey {
  readonly target: Target;
}

export interface Steps {
  readonly steps: readonly Step[];
  readonly refusals: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
}

/** Reads what decides whether guests can move. What concerns more than one guest is asked for once. */
export class Surveyor {
  private readonly answers = new Map<PveClient, Map<string, Promise<unknown>>>();
  private readonly surveys = new Map<string, Promise<Step | Obstacle>>();

  private once<Answer>(client: PveClient, key: string, ask: (client: PveClient) => Promise<Answer>): Promise<Answer> {
    const own = remember(this.answers, client, () => new Map());
    return remember(own, key, () => ask(client)) as Promise<Answer>;
  }

  survey(target: Target, to: string): Promise<Step | Obstacle> {
    return remember(this.surveys, `${target.guest.address} ${to}`, () => this.read(target, to));
  }

  private async read(target: Target, to: string): Promise<Step | Obstacle> {
    const { client, live: guest } = target;
    const cluster = await this.once(client, "nodes", () => withMaintenance(client, target.cluster));
    const obstacle = nodeObstacle(cluster, guest, to);
    if (obstacle) return obstacle;
    const status = await readGuestStatus(client, guest);
    const isVm = guest.type === "qemu";
    const bridgesOf = (node: string): Promise<Set<string>> =>
      this.once(client, `bridges ${node}`, () => readBridges(client, node));
    const member = guest.haState && (await this.once(client, "members", readHaMemberships)).get(guest.vmid);
    const jobs = await this.once(client, "replication", readReplicationJobs);
    return {
      ...status,
      target,
      cluster,
      guest,
      to,
      // A container starts again, and so takes its pending changes.
      config: await readGuestConfig(client, guest, { withPending: !isVm }),
      mayMigrate: "VM.Migrate" in (await privilegesOn(client, `/vms/${guest.vmid}`)),
      bridges: { here: await bridgesOf(guest.node), there: await bridgesOf(to) },
      mappings: isVm ? await readMappings(client, guest, to) : undefined,
      hasSnapshots: isVm && status.isRunning && (await hasSnapshots(client, guest)),
      replication: jobs.filter(({ vmid }) => vmid === guest.vmid),
      ha:
        member && member.state !== "ignored"
          ? { ...member, ...(await this.once(client, "rules", readHaRules)) }
          : undefined,
    };
  }

  /** The first of the guest's nodes that will take it, or what stands in the way of each. */
  async choose(target: Target, convoy: Convoy): Promise<Step | Obstacle[]> {
    const all: Obstacle[] = [];
    for (const to of target.nodes) {
      const step = await this.survey(target, to);
      const obstacles = "reason" in step ? [step] : obstaclesTo(step, convoy);
      if (!("reason" in step) && obstacles.length === 0) return step;
      all.push(...obstacles);
    }
    return all;
  }
}

export function restarts({ guest, isRunning }: Step): boolean {
  return isRunning && guest.type === "lxc";
}

export function kindOfStep(step: Step): "live" | "restart" | "offline" {
  return restarts(step) ? "restart" : step.isRunning ? "live" : "offline";
}

export function describeStep(step: Step): string {
  const how = { live: "live", restart: "with a restart", offline: "while it is stopped" }[kindOfStep(step)];
  const bytes = bytesToCopy(step);
  return [
    `migrate from ${step.guest.node} to ${step.to}`,
    how,
    ...(step.ha ? ["through HA"] : []),
    ...(bytes > 0 ? [`copying ${formatSize(bytes)} of local disks`] : []),
  ].join(", ");
}

/** The moves that share a cluster with this guest's. VMIDs and node names mean nothing in another. */
export function convoyOf({ client }: Target, earlier: readonly Step[], all: readonly Target[]): Convoy {
  return {
    earlier: earlier.filter(({ target }) => target.client === client),
    bound: new Map(all.filter((each) => each.client === client).map(({ live, nodes }) => [live.vmid, nodes])),
  };
}

/** A guest that is where state says is believed by its name. That is too little to move it on. */
async function explainStranger(target: Target): Promise<Diagnostic[]> {
  const { guest, live } = target;
  const { verdict, evidence } = compareGuests({ ...guest.stored, kind: guest.type.kind }, await noteIdentity(target));
  if (verdict !== "other") return [];
  const advice = `If it is the same guest, refresh state with ${mention(tfpx("apply", "-refresh-only"))} first.`;
  return [
    problem("vmid-reused", guest.address, `VMID ${live.vmid} now seems to be another guest: ${evidence}`, advice),
  ];
}

function explainUnseenBridges(step: Step): Diagnostic[] {
  const unseen = bridgesUnseen(step);
  if (unseen.length === 0) return [];
  const message = `these credentials do not see ${listed(unseen)}, so tfpx has not checked that ${step.to} has it`;
  return [
    warning("bridge-unchecked", step.target.guest.address, message, "Grant SDN.Audit on /sdn; PVEAuditor has it."),
  ];
}

/**
 * Checks every target, and puts a guest after those that must make way for it.
 * @param withRestart The command that would allow restarts, or undefined if they are allowed.
 */
export async function planSteps(targets: readonly Target[], withRestart: CommandStep | undefined): Promise<Steps> {
  const [surveyor, steps, refusals]: [Surveyor, Step[], Diagnostic[]] = [new Surveyor(), [], []];
  const waiting = new Map<Target, Obstacle[]>();
  for (const target of targets) {
    const stranger = await explainStranger(target);
    if (stranger.length > 0) refusals.push(...stranger);
    else waiting.set(target, []);
  }
  for (let placed = -1; placed < steps.length; ) {
    placed = steps.length;
    for (const target of [...waiting.keys()]) {
      const step = await surveyor.choose(target, convoyOf(target, steps, targets));
      if (Array.isArray(step)) waiting.set(target, step);
      else if (waiting.delete(target)) steps.push(step);
    }
  }
  for (const [{ guest, nodes }, obstacles] of waiting) {
    const lead = `it cannot move to ${nodes.join(" or ")}`;
    refusals.push(
      ...obstacles.map(({ reason, advice }) => problem("cannot-migrate", guest.address, `${lead}: ${reason}`, advice)),
    );
  }
  for (const { target, to } of steps.filter(restarts)) {
    if (!withRestart) break;
    const message = `it is a running container, which can move to ${to} only by being shut down and started again`;
    const advice = [cure`If that is acceptable, run ${withRestart}.`, "Or shut it down first."];
    refusals.push(problem("needs-restart", target.guest.address, message, advice));
  }
  return { steps, refusals, warnings: steps.flatMap(explainUnseenBridges) };
}
