import { dirname, relative } from "node:path";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { managedGuests } from "../../project/guests.ts";
import { withPlanVariables } from "../../project/planned.ts";
import { Project } from "../../project/project.ts";
import { guestsIn, historiesOf, isDestroyPlan, type PlannedGuest, stateBehind } from "../../providers/planned.ts";
import { providerOf } from "../../providers/registry.ts";
import type { Cluster } from "../../pve/cluster.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { gitTop } from "../../support/files.ts";
import { didYouMean } from "../../support/nearest.ts";
import { matchesTarget, type Target } from "../../terraform/address.ts";
import { formatTarget, nearestAddress } from "../../terraform/nearest-address.ts";
import type { Plan } from "../../terraform/plan.ts";
import { Branches } from "./branches.ts";
import { Causes } from "./causes.ts";
import { evaluationsOf } from "./evaluations.ts";
import { type Evidence, isCreated } from "./evidence.ts";
import { judge } from "./judge.ts";
import { Observer } from "./observe.ts";
import { withUnusedVariableFiles } from "./variable-files.ts";

export interface PlanCheckOptions {
  /** Addresses, as for `-target`, that are not checked. */
  readonly allowed?: readonly Target[];
  /** A plan does not record this, and in another mode dropping a guest may be just what is wanted. */
  readonly isRefreshOnly?: boolean;
  /** A replaced guest gets its data volumes back. */
  readonly keepsData?: boolean;
}

/** Even with no action, an apply stores what the refresh found: that a guest is gone, or the marks of another. */
function isTouched({ action, stored, found }: PlannedGuest): boolean {
  const marksOf = (guest: PlannedGuest["found"]): string => String(guest && [guest.name, guest.uuid, guest.macs]);
  return action !== "none" || marksOf(stored) !== marksOf(found);
}

export function isAllowedBy({ allowed }: PlanCheckOptions, address: string): boolean {
  return !!allowed?.some((target) => matchesTarget(target, address));
}

/** A targeted plan may well lack what is allowed, so only an address that is close to one of the plan's is mentioned. */
function misspelt(target: Target, addresses: readonly string[]): Diagnostic[] {
  if (addresses.some((address) => matchesTarget(target, address))) return [];
  const text = formatTarget(target);
  const question = didYouMean(nearestAddress(text, addresses));
  return question
    ? [warning("unmatched-allow", undefined, `--allow ${text} matches nothing in this plan`, question)]
    : [];
}

/** The problems that refuse a plan, and any warnings. */
export function verdictOn(evidence: Evidence, options: PlanCheckOptions): Diagnostic[] {
  const found = judge(evidence).filter(({ address = "" }) => !isAllowedBy(options, address));
  return [...found, ...(options.allowed ?? []).flatMap((target) => misspelt(target, [...evidence.resources.keys()]))];
}

export function checkPlan(given: Project, plan: Plan, options: PlanCheckOptions = {}): Promise<Diagnostic[]> {
  return withEvidence(given, plan, options, async (evidence) => verdictOn(evidence, options));
}

/**
 * Compares a plan with the live guests. It only reads, and asks no cluster about a plan that touches no guest and
 * creates no file.
 */
export function withEvidence<Result>(
  given: Project,
  plan: Plan,
  options: PlanCheckOptions,
  use: (evidence: Evidence, observer: Observer, project: Project) => Promise<Result>,
): Promise<Result> {
  const isAllowed = (address: string): boolean => isAllowedBy(options, address);
  const resources = historiesOf(plan, given.state);
  const guests = guestsIn(plan, resources);
  return withPlanVariables(given, plan, async (project) => {
    const { files, configuration } = project;
    let withState = project.state && project;
    const observer = new Observer(project, () => {
      withState ??= new Project(project.options, stateBehind(resources), files);
      return withState;
    });
    const touched = guests.filter(
      (guest) =>
        (isTouched(guest) || (!!options.isRefreshOnly && guest.history.stored !== guest.change.before)) &&
        !isAllowed(guest.address),
    );
    const untargeted = project.state ? managedGuests(project).filter(({ address }) => !resources.has(address)) : [];
    const owners = new Map([
      ...untargeted.map(({ stored, address }) => [stored.vmid, address] as const),
      ...guests.flatMap(({ found, address }) => (found ? [[found.vmid, address] as const] : [])),
    ]);
    const fileClusters = new Map<string, Cluster>();
    for (const [address, { change }] of resources) {
      const provider = change.mode === "managed" && isCreated({ change }) ? providerOf(change.type) : undefined;
      if (provider?.fileTypes.has(change.type) && !isAllowed(address))
        fileClusters.set(address, (await observer.clusterOf(address, provider)).cluster);
    }

    const top = gitTop(given.options.directory);
    // The plan's variables would hide what another commit has in its variable files.
    const branches = top ? new Branches(top, given.files, given.configuration.deployment) : undefined;

    // Outside Git, only a hidden directory such as ~/.ssh is surely not the owner's text.
    const isForeign = (path: string): boolean =>
      branches?.leavesOut(path) ?? /(^|[\\/])\./.test(relative(dirname(given.options.directory), path));
    const evaluations = evaluationsOf(files, configuration.deployment, resources, !!project.state, isForeign);
    let unused: ReadonlyMap<string, Configuration> | undefined;
    const evidence: Evidence = {
      mode: options.isRefreshOnly ? "refresh-only" : isDestroyPlan(plan) ? "destroy" : "normal",
      keepsData: options.keepsData === true,
      resources,
      guests,
      owners,
      affected: await observer.guests(touched, (vmid) => owners.has(vmid)),
      fileClusters,
      configuration,
      evaluations,
      causes: new Causes(resources, evaluations, isAllowed),
      binary: project.binary.command,

      withUnusedVariableFiles(): ReadonlyMap<string, Configuration> {
        unused ??= withUnusedVariableFiles(given, configuration);
        return unused;
      },
      branchThatDeclares: (declares) => branches?.thatDeclares(declares),
    };
    return use(evidence, observer, project);
  });
}
