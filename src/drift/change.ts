import { isDeepStrictEqual } from "node:util";
import type { ChangeSet, Intent, StateChange } from "../changes/change-set.ts";
import { editContextOf, type RootModule } from "../project/neighbours.ts";
import { Revision } from "../rewrite/draft.ts";
import { remember } from "../support/collections.ts";
import { type AttributePath, valueAt } from "../terraform/attribute-path.ts";
import type { Json, JsonObject, StateInstance } from "../terraform/state.ts";

/** One instance's attributes, changed step by step, since each index depends on the changes before it. */
export class StateDraft {
  readonly changes: StateChange[] = [];
  readonly values: JsonObject;
  private readonly address: string;

  constructor({ address, attributes }: StateInstance) {
    this.address = address;
    this.values = structuredClone(attributes);
  }

  set(path: AttributePath, value: Json): void {
    const expected = valueAt(this.values, path);
    if (isDeepStrictEqual(expected, value)) return;
    this.changes.push(structuredClone({ kind: "set", address: this.address, path, expected, value }));
    Reflect.set(valueAt(this.values, path.slice(0, -1)) as object, path.at(-1) ?? "", value);
  }

  insert(path: AttributePath, element: Json): void {
    const list = valueAt(this.values, path.slice(0, -1));
    if (!Array.isArray(list)) this.set(path.slice(0, -1), [element]);
    else this.splice("insert-element", path, element, [element]);
  }

  remove(path: AttributePath): void {
    this.splice("remove-element", path, valueAt(this.values, path) ?? null, []);
  }

  private splice(kind: "insert-element" | "remove-element", path: AttributePath, element: Json, added: Json[]): void {
    this.changes.push(structuredClone({ kind, address: this.address, path, element }));
    (valueAt(this.values, path.slice(0, -1)) as Json[]).splice(Number(path.at(-1)), 1 - added.length, ...added);
  }
}

/** The one change of a run, to which each kind of field adds its edits and its repairs of state. It writes nothing. */
export class ChangeDraft {
  readonly intents: Intent[] = [];
  /** The addresses whose pins are removed. */
  readonly droppedPins: string[] = [];
  private readonly states = new Map<string, StateDraft>();
  private revision: Revision | undefined;

  constructor(readonly source: RootModule) {}

  /** The files with the edits so far. It searches the repository, so ask only when there is something to edit. */
  async files(): Promise<Revision> {
    this.revision ??= new Revision(await editContextOf(this.source));
    return this.revision;
  }

  stateOf(instance: StateInstance): StateDraft {
    return remember(this.states, instance.address, () => new StateDraft(instance));
  }

  build(summary: string): ChangeSet {
    const state = [...this.states.values()].flatMap(({ changes }) => changes);
    return { summary, files: this.revision?.changes ?? [], state, intents: this.intents };
  }
}
