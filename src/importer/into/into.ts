import { ChangeDraft } from "../../drift/change.ts";
import { editSettings } from "../../drift/edit-settings.ts";
import { absentInstances, clusterOf, type Match } from "../../project/absent.ts";
import { type Clusters, type LiveCluster, REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import { kindName } from "../../project/matching.ts";
import { editContextOf } from "../../project/neighbours.ts";
import { Project } from "../../project/project.ts";
import { withStoredValues } from "../../project/stored-values.ts";
import type { Version } from "../../providers/version.ts";
import type { Guest } from "../../pve/cluster.ts";
import { Revision } from "../../rewrite/draft.ts";
import { describeHarm, OUTPUTS_FOLLOW, proveChange } from "../../rewrite/proof.ts";
import { groupBy, mapConcurrently, unique } from "../../support/collections.ts";
import { tfpx } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { counted, listed } from "../../support/text.ts";
import { type Import, planAttach, unknownArguments } from "../attach.ts";
import { readSettled } from "../live-config.ts";
import type { Selection } from "../selection.ts";
import { findUnmanaged, type Skipped } from "../unmanaged.ts";
import { Explanations, type IntoOptions, type Placed, subjectOf } from "./explain.ts";
import { fitEntries, fitsOf, type NewEntry, unconfirmedIn } from "./fit.ts";
import { Inventory } from "./inventory.ts";
import { compareWithGuest, type Misfit } from "./misfits.ts";
import { findModel, type Model, membersOf } from "./model.ts";
import { consequencesOf } from "./surroundings.ts";

const NOTHING = { summary: "import: 0 guests", files: [], state: [], intents: [] };

class EntryImport {
  private readonly version: Version;
  private readonly says: Explanations;
  private readonly declined: Diagnostic[] = [];

  constructor(
    private readonly project: Project,
    private readonly model: Model,
    private readonly where: LiveCluster,
    private readonly options: IntoOptions,
  ) {
    this.version = project.versionOf(model.guest.provider).version;
    this.says = new Explanations(model, options, this.version);
  }

  async run(guests: readonly Guest[]): Promise<Import> {
    const keyed = groupBy(guests, (guest) => this.model.keyFor(guest));
    const seeds = await mapConcurrently(guests, REQUESTS_AT_ONCE, (guest) => this.seedFor(guest, keyed));
    let entries = fitEntries(this.model.inventory, this.version, seeds.flat());
    // An entry that is declined leaves nothing behind, so the others start again without it.
    for (;;) {
      const result =
        entries.length > 0 ? await this.attempt(entries) : { change: NOTHING, imported: [], diagnostics: [] };
      if ("change" in result) return { ...result, diagnostics: [...this.declined, ...result.diagnostics] };
      this.declined.push(...unique(result.values()));
      entries = entries.filter(({ key }) => !result.has(key));
    }
  }

  private async seedFor(guest: Guest, keyed: ReadonlyMap<string, readonly Guest[]>): Promise<NewEntry[]> {
    const { inventory, guest: block } = this.model;
    const key = this.model.keyFor(guest);
    const isTaken = inventory.keys.includes(key) || inventory.entries.some(({ name }) => name === key);
    const reason =
      (guest.type !== block.type.kind &&
        `it is a ${kindName(guest.type)}, and the entries of ${inventory.address} are not`) ||
      (isTaken && `${inventory.address} has the key "${key}" already`) ||
      ((keyed.get(key)?.length ?? 0) > 1 && `another selected guest would also get the key "${key}"`);
    const read = reason
      ? this.says.refusal(guest, reason)
      : await readSettled(this.where, guest, subjectOf(guest), true);
    if ("values" in read) return [{ ...this.model.entryFor(key), live: { guest, config: read.values } }];
    this.declined.push(read);
    return [];
  }

  /** The import of all these entries, or by key why some of them must be left out. */
  private async attempt(entries: readonly NewEntry[]): Promise<Import | Map<string, Diagnostic>> {
    const { inventory } = this.model;
    const extension = inventory.extended(entries);
    const fits = fitsOf(inventory, this.version, entries, extension);
    const placed = entries.flatMap((entry, index) => {
      const fit = fits[index];
      return fit
        ? { ...entry, ...fit, address: fit.block.instance.address, copied: unconfirmedIn(fit, this.copiedBy(entry)) }
        : [];
    });
    const unplaced = refusalsOf(entries, ({ key, live }) => {
      const own = placed.find((each) => each.key === key);
      return own
        ? this.says.explainGuess(own)
        : this.says.refusal(live.guest, `its entry does not give ${inventory.addressOf(key)}`);
    });
    if (unplaced.size > 0 || !extension) return unplaced;

    const revision = new Revision(inventory.context);
    revision.advance(extension.draft.changes);
    revision.advance(await this.holding(placed, revision));
    const edited = this.projectWith(revision);
    const left = this.leftIn(edited, placed);
    const unfit = refusalsOf(placed, (each) => this.says.explainChange(each, left.get(each.key) ?? []));
    if (unfit.size > 0) return unfit;

    const absent = new Map(absentInstances(edited).map((each) => [each.instance.address, each]));
    const matches = placed.map(
      ({ address, live }) => ({ ...absent.get(address), ...this.where, guest: live.guest }) as Match,
    );
    const attached = await planAttach(edited, matches, !!this.options.allowSideEffects, tfpx("import"));
    const unattached = refusalsOf(placed, (each) => this.says.explainUnattached(each, attached));
    if (unattached.size > 0) return unattached;
    revision.advance(attached.change.files);
    return this.proved(revision, placed, attached, left);
  }

  private projectWith({ context }: Revision): Project {
    return new Project(this.project.options, this.project.state, context.files);
  }

  private copiedBy({ key, value }: NewEntry): ReturnType<typeof membersOf> {
    const seed = membersOf(this.model.entryFor(key).value);
    const isCopy = ([name, own]: [string, unknown]): boolean =>
      String(own) !== key && JSON.stringify(own) === JSON.stringify(seed[name]);
    return Object.fromEntries(Object.entries(membersOf(value)).filter(isCopy));
  }

  /** The edits outside the entries, pins for the most part, that hold what the entries cannot. Attaching sees to the node. */
  private async holding(placed: readonly Placed[], revision: Revision): Promise<Revision["changes"]> {
    const requests = placed.flatMap(({ address, misfits }) => {
      const open = misfits.filter(({ name, effect, edit }) => edit && effect !== "nothing" && name !== "node");
      return [...groupBy(open, ({ edit }) => edit?.path).values()].flatMap(([{ name, edit } = {} as Misfit]) =>
        edit ? { address, setting: name, shown: "", edits: [edit] } : [],
      );
    });
    if (requests.length === 0) return [];
    const draft = new ChangeDraft(this.projectWith(revision));
    await editSettings(draft, requests, { pins: this.options.pins, allowsSideEffects: true, rerun: tfpx("import") });
    return draft.build("").files;
  }

  /** By key, what still differs from each guest. An argument that only a plan knows would be written to it. */
  private leftIn(project: Project, placed: readonly Placed[]): Map<string, Misfit[]> {
    const identities = placed.map(({ address, block, live }) => [address, block.type.identity(live.guest)] as const);
    const { instances } = withStoredValues(project, new Map(identities));
    return new Map(
      placed.map(({ key, address, block, live }) => {
        const [{ type }, instance] = [block, instances.get(address) ?? block.instance];
        const unknown = [...unknownArguments(instance).keys()].filter(
          (path) => !instance.ignores(path) && !type.creationOnly.test(path) && !type.nodeArguments.includes(path),
        );
        const { misfits } = compareWithGuest({ ...block, instance }, this.version, live);
        const own = misfits.filter(({ name }) => name !== "node" || !this.options.pins);
        return [key, [...own, ...unknown.map((name): Misfit => ({ name, effect: "update", edit: undefined }))]];
      }),
    );
  }

  private proved(
    revision: Revision,
    placed: readonly Placed[],
    attached: Import,
    left: ReadonlyMap<string, readonly Misfit[]>,
  ): Import | Map<string, Diagnostic> {
    const [{ context }, { allowSideEffects }] = [this.model.inventory, this.options];
    const found = consequencesOf(
      context,
      revision.context.configuration,
      new Set(placed.map(({ address }) => address)),
    );
    const intents = [
      ...found.intents,
      ...placed.map(({ address, block }) => ({ address, argument: block.type.nodeArguments[0] })),
      ...(allowSideEffects ? [OUTPUTS_FOLLOW] : []),
    ];
    const change = {
      summary: `import: ${counted(placed.length, "guest")}`,
      files: revision.changes,
      state: attached.change.state,
      intents,
    };
    const harms = [...found.harms.map((effect) => ({ effect })), ...proveChange(context, change)];
    if (harms.length > 0)
      return refusalsOf(placed, ({ live }) =>
        this.says.refusal(live.guest, `with the new entries ${describeHarm(harms)}`),
      );
    const effects = `the next apply would also ${listed(found.sideEffects, 8)}`;
    if (found.sideEffects.length > 0 && !allowSideEffects) {
      return refusalsOf(placed, ({ live }) => this.says.explainSideEffects(live.guest, effects));
    }
    const reports = placed.map((each) => this.says.report(each, left.get(each.key) ?? [], attached));
    return {
      change,
      imported: reports.flatMap(({ imported }) => imported),
      diagnostics: [
        ...reports.flatMap(({ diagnostics }) => diagnostics),
        ...(found.sideEffects.length > 0
          ? [warning("other-changes", undefined, effects, "Read the plan before you apply it.")]
          : []),
      ],
    };
  }
}

function refusalsOf<Given extends NewEntry>(
  entries: readonly Given[],
  explain: (entry: Given) => Diagnostic | undefined,
): Map<string, Diagnostic> {
  return new Map(
    entries.flatMap((entry) => {
      const refusal = explain(entry);
      return refusal ? [[entry.key, refusal] as const] : [];
    }),
  );
}

/** Adds an entry for each selected guest to the collection behind a `for_each`, and puts the guests into state. */
export async function planInto(
  project: Project,
  clusters: Clusters,
  selection: Selection,
  options: IntoOptions,
): Promise<Import & { readonly skipped: readonly Skipped[] }> {
  const model = findModel(Inventory.behind(await editContextOf(project), options.into.trim()), options.like);
  const where = await clusterOf(project, clusters, model.guest);
  const { guests, skipped, diagnostics } = await findUnmanaged(
    project,
    clusters,
    where,
    selection,
    !!options.templates,
  );
  const planned = await new EntryImport(project, model, where, options).run(guests);
  return { ...planned, skipped, diagnostics: [...diagnostics, ...planned.diagnostics] };
}
