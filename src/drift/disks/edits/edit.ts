import type { FileChange, Intent } from "../../../changes/change-set.ts";
import type { Configuration } from "../../../hcl/configuration/configuration.ts";
import { type Difference, differences } from "../../../hcl/configuration/snapshot.ts";
import type { Span } from "../../../hcl/source.ts";
import { fromPlain, isPrimitive, NULL } from "../../../hcl/values.ts";
import type { Project } from "../../../project/project.ts";
import { type Draft, draftOf } from "../../../rewrite/draft.ts";
import { type Candidate, type Goal, type Obstacle, obstacle } from "../../../rewrite/goal.ts";
import { type Harm, prove } from "../../../rewrite/proof.ts";
import { Revision } from "../../../rewrite/revision.ts";
import { assertStrictlyValid, rewrite } from "../../../rewrite/rewrite.ts";
import { search } from "../../../rewrite/search.ts";
import { type EditContext, evaluateDeployment } from "../../../rewrite/site.ts";
import { groupBy, remember } from "../../../support/collections.ts";
import { formatPath } from "../../../terraform/attribute-path.ts";
import { type Comparison, compare } from "../compare.ts";
import { waysToAdd, waysToRemove } from "./blocks.ts";
import { sideEffects } from "./check.ts";
import { waysToSet } from "./values.ts";
import type { CandidateEdit, EditRequest, Target } from "./wish.ts";

export interface Edits {
  /** Proved, and accepted by the strict parser. */
  readonly files: readonly FileChange[];
  /** One for each argument and block that changes. */
  readonly intents: readonly Intent[];
  /** Where each wish was granted. */
  readonly granted: ReadonlyMap<EditRequest, Span>;
  readonly obstacles: ReadonlyMap<EditRequest, readonly Obstacle[]>;
  /** The guests that had wishes, in the edited configuration. */
  readonly comparisons: ReadonlyMap<string, Comparison>;
}

function waysTo(target: Target): CandidateEdit[] {
  const { wish, comparison } = target;
  if (!comparison.instance) return [];
  if (wish.kind === "remove") return waysToRemove(target, comparison.instance);
  if (wish.kind === "add") return waysToAdd(target, comparison.instance, wish.arguments);
  return waysToSet(target, comparison.instance, wish.field, wish.value);
}

/** Guests that share a block or a collection and want the same of it share one candidate. */
function optionsFor(site: EditContext, targets: ReadonlyMap<Goal, Target>): Map<Goal, (Candidate | Obstacle)[]> {
  const shared = new Map<string, Candidate & { goals: Goal[] }>();
  const optionOf = (goal: Goal, { at, edits }: CandidateEdit): Candidate | Obstacle => {
    const protection = site.protects(at.file);
    if (protection) return obstacle(at, `this cannot be edited, because ${protection}`);
    const key = JSON.stringify(edits.map(({ file, start, end, text }) => [file.path, start, end, text]));
    const candidate = remember(shared, key, () => ({ kind: "value" as const, at, goals: [], edits, claim: key }));
    if (!candidate.goals.includes(goal)) candidate.goals.push(goal);
    return candidate;
  };
  return new Map([...targets].map(([goal, target]) => [goal, waysTo(target).map((way) => optionOf(goal, way))]));
}

class Editor {
  readonly granted = new Map<EditRequest, Span>();
  readonly obstacles = new Map<EditRequest, Obstacle[]>();
  readonly revision: Revision;

  constructor(
    private readonly project: Project,
    site: EditContext,
    private readonly originals: ReadonlyMap<string, Comparison>,
  ) {
    this.revision = new Revision(site);
  }

  compareIn({ instances }: Configuration, address: string): Comparison | undefined {
    const original = this.originals.get(address);
    return original && compare(this.project, original, instances.get(address));
  }

  private targetsOf(wishes: readonly EditRequest[]): Map<Goal, Target> {
    const entries = wishes.flatMap((wish): [Goal, Target][] => {
      const comparison = this.compareIn(this.revision.site.configuration, wish.address);
      const slot = comparison?.slots.find((each) => each.slot === wish.slot);
      if (!comparison || !slot) return [];
      const path = formatPath(slot.configured?.path ?? []);
      const goal =
        wish.kind === "set"
          ? { argument: `${path}.${wish.field.name}`, value: fromPlain(wish.value) }
          : { argument: path, value: NULL };
      return [
        [
          { address: wish.address, ...goal },
          { wish, comparison, slot },
        ],
      ];
    });
    return new Map(entries);
  }

  private harmOf(draft: Draft, targets: readonly Target[]): Harm[] {
    const { site } = this.revision;
    const blocks = new Map(targets.map(({ wish, comparison }) => [wish.address, comparison.forms.blocks]));
    const allows = ({ address, argument = "" }: Difference): boolean =>
      !!blocks.get(address)?.includes(argument.replace(/\[.*/, ""));
    const harms = prove(site, draft, { allows });
    if (harms.length > 0) return harms;
    const edited = evaluateDeployment(draft.files, site.deployment);
    return targets.flatMap(({ wish, comparison }) =>
      sideEffects(wish, comparison, this.compareIn(edited, wish.address)).map((effect) => ({
        address: wish.address,
        effect,
      })),
    );
  }

  private note(
    targets: ReadonlyMap<Goal, Target>,
    reached: ReadonlyMap<Goal, Candidate>,
    obstacles: ReadonlyMap<Goal, readonly Obstacle[]>,
  ): void {
    for (const [goal, { wish }] of targets) {
      const at = reached.get(goal)?.at;
      if (at) this.granted.set(wish, at);
      else remember(this.obstacles, wish, () => []).push(...(obstacles.get(goal) ?? []));
    }
  }

  /** At most one wish for each guest, since two edits of one list could contradict each other. */
  restructure(wishes: readonly EditRequest[]): void {
    const { site } = this.revision;
    const targets = this.targetsOf(wishes);
    const options = optionsFor(site, targets);
    let proved: Draft | undefined;
    const { accepted, obstacles } = search(
      [...targets.keys()],
      (goal) => (options.get(goal) ?? []).values(),
      (chosen) => {
        const draft = draftOf(
          site.files,
          chosen.flatMap(({ edits }) => edits),
        );
        const served = chosen.flatMap(({ goals }) => goals.flatMap((goal) => targets.get(goal) ?? []));
        const harms = draft ? this.harmOf(draft, served) : [{ effect: "cut into another edit" }];
        if (harms.length === 0) proved = draft;
        return harms;
      },
    );
    this.note(targets, new Map(accepted.flatMap((each) => each.goals.map((goal) => [goal, each] as const))), obstacles);
    this.revision.advance(proved?.changes ?? []);
  }

  retrace(wishes: readonly EditRequest[]): void {
    if (wishes.length === 0) return;
    const targets = this.targetsOf(wishes);
    const { changes, reached, obstacles } = rewrite(this.revision.site, [...targets.keys()], { keepsPins: true });
    this.note(targets, reached, obstacles);
    this.revision.advance(changes);
  }
}

/** Equal wishes go in the same round, so that one edit of a shared block can serve them all. */
function roundsOf(wishes: readonly EditRequest[]): EditRequest[][] {
  const rank = ({ kind }: EditRequest): number => ["remove", "add", "set"].indexOf(kind);
  // Removals go from the back, where a position is a slot.
  const ordered = [...wishes.filter((wish) => rank(wish) === 0).reverse(), ...wishes.filter((wish) => rank(wish) > 0)];
  const alike = groupBy(ordered, (wish) => [wish.kind, wish.slot, wish.kind === "set" ? wish.field.name : ""].join());
  return [...alike.values()].sort(([a], [b]) => (a && b ? rank(a) - rank(b) : 0));
}

function intentsOf({ original, site }: Revision): Intent[] {
  return differences(original.snapshot, site.snapshot).map(({ address, argument = "" }) => {
    const value = site.snapshot.get(address)?.get(argument) ?? NULL;
    return { address, argument, ...(isPrimitive(value) && !argument.endsWith("]") && { value: value.value }) };
  });
}

/** Finds and proves the edits that grant as many wishes as can be granted safely. */
export async function editDisks(
  project: Project,
  comparisons: readonly Comparison[],
  wishes: readonly EditRequest[],
): Promise<Edits> {
  const originals = new Map(comparisons.map((each) => [each.instance?.address ?? "", each]));
  const editor = new Editor(project, await project.site(), originals);
  for (const round of roundsOf(wishes)) editor.restructure(round);
  editor.retrace(wishes.filter((wish) => wish.kind === "set" && !editor.granted.has(wish)));
  const { revision, granted, obstacles } = editor;
  const { draft } = revision;
  assertStrictlyValid(draft);
  const edited = [...granted.keys()].flatMap(
    ({ address }) => editor.compareIn(revision.site.configuration, address) ?? [],
  );
  return {
    files: draft.changes,
    intents: intentsOf(revision),
    granted,
    obstacles,
    comparisons: new Map(edited.map((each) => [each.guest.address, each])),
  };
}
