// What a rolling apply must remember for the run that goes on from it, because state does not.
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { digestOf } from "../../changes/file-edits.ts";
import { Journal } from "../../changes/journal.ts";
import { formatStored, parseStored, type StoredFormat, storedPath } from "../../changes/stored.ts";
import type { Project } from "../../project/project.ts";
import { guestTypeOf } from "../../providers/registry.ts";
import { writeAtomically, writing } from "../../support/atomic-file.ts";
import { unique } from "../../support/collections.ts";
import { readText } from "../../support/files.ts";
import type { State, StateInstance } from "../../terraform/state.ts";

const LARGEST_RECORD_MIB = 64;

const marked = { address: z.string(), mark: z.string() };

const replacementSchema = z.object({
  ...marked,
  isDone: z.boolean(),
  /** Absent if `-replace` asked for it. It is owed once one of these has changed, or if the list is empty. */
  causes: z.optional(z.array(z.object(marked))),
});

const recordSchema = z.object({
  lineage: z.string(),
  unchecked: z.array(z.string()),
  replacements: z.array(replacementSchema),
});

type Replacement = z.infer<typeof replacementSchema>;

const FORMAT: StoredFormat<z.infer<typeof recordSchema>> = {
  name: "tfpx rolling apply",
  version: 1,
  schema: recordSchema,
  ifDamaged: "See for yourself that every guest is well, and then delete this file.",
};

/** Tells an object from its successor. A guest's other attributes change with each refresh. */
function markOf(instance: StateInstance | undefined): string {
  if (!instance) return "";
  const guest = guestTypeOf(instance.type)?.read(instance.attributes);
  return digestOf(JSON.stringify(guest ? [guest.vmid, guest.uuid, guest.macs] : instance.attributes));
}

export function recordPathOf({ options: { directory, stateFile }, configuration }: Project): string {
  const name = stateFile ? storedPath(directory, stateFile) : configuration.deployment.workspace;
  return join(new Journal(directory).folder, `rolling.${encodeURIComponent(name)}.json`);
}

export class RollingRecord {
  /** The guests whose batch has begun, and that have not passed since. */
  unchecked: readonly string[];
  private replacements: readonly Replacement[];
  private readonly instances: ReadonlyMap<string, StateInstance>;

  /** Only reads. @param state As it is before this run applies anything. */
  constructor(
    readonly path: string,
    private readonly state: State | undefined,
  ) {
    const text = readText(path, LARGEST_RECORD_MIB);
    const stored = text === undefined ? undefined : parseStored(path, text, FORMAT);
    const own = stored?.lineage === state?.lineage ? stored : undefined;
    this.instances = new Map(state?.instances.map((instance) => [instance.address, instance]));
    this.unchecked = own?.unchecked ?? [];
    this.replacements = own?.replacements.map((each) => this.caughtUp(each)) ?? [];
  }

  get isUnfinished(): boolean {
    return this.unchecked.length + this.replacements.length > 0;
  }

  get replaced(): string[] {
    return this.replacements.flatMap(({ address, isDone }) => (isDone ? address : []));
  }

  /** Approved replacements that no plan shows any more, because their cause has been applied. */
  get owed(): string[] {
    return this.replacements.flatMap(({ address, isDone, causes }) => (!isDone && causes?.length === 0 ? address : []));
  }

  /** Notes a replacement of the approved plan. It is saved when the first batch begins. */
  expect(address: string, causes?: readonly string[]): void {
    if (this.owed.includes(address)) return;
    const mark = (each: string): { address: string; mark: string } => ({
      address: each,
      mark: markOf(this.instances.get(each)),
    });
    const others = this.replacements.filter((each) => each.address !== address);
    this.replacements = [...others, { ...mark(address), isDone: false, causes: causes?.map(mark) }];
  }

  begin(guests: readonly string[]): void {
    this.unchecked = unique([...this.unchecked, ...guests]);
    this.save();
  }

  applied(changed: ReadonlySet<string>, created: ReadonlySet<string>): void {
    this.replacements = this.replacements.map((each) => ({
      ...each,
      isDone: each.isDone || created.has(each.address),
      causes: each.causes?.some(({ address }) => changed.has(address)) ? [] : each.causes,
    }));
    this.save();
  }

  passed(guest: string): void {
    this.unchecked = this.unchecked.filter((address) => address !== guest);
    this.save();
  }

  /** @param isPartial The run covered only a part of the root module, so more may be left to replace. */
  finish(isPartial = false): void {
    if (isPartial && this.replacements.some(({ isDone }) => !isDone)) return;
    if (!fs.existsSync(this.path)) return;
    const folder = dirname(this.path);
    const isAlone = fs.readdirSync(folder).every((name) => [".gitignore", basename(this.path)].includes(name));
    writing(this.path, () =>
      fs.rmSync(isAlone && !fs.lstatSync(folder).isSymbolicLink() ? folder : this.path, { recursive: true }),
    );
  }

  /** An apply that failed or was killed has done some of its work, and only state tells which. */
  private caughtUp(replacement: Replacement): Replacement {
    const hasChanged = ({ address, mark }: { address: string; mark: string }): boolean =>
      markOf(this.instances.get(address)) !== mark;
    const { address, isDone, causes } = replacement;
    const isWhole = this.instances.get(address)?.tainted === false;
    return {
      ...replacement,
      isDone: isDone || (isWhole && hasChanged(replacement)),
      causes: causes?.some(hasChanged) ? [] : causes,
    };
  }

  private save(): void {
    const folder = dirname(this.path);
    writing(folder, () => fs.mkdirSync(folder, { recursive: true, mode: 0o700 }));
    if (!fs.existsSync(join(folder, ".gitignore"))) writeAtomically(join(folder, ".gitignore"), "*\n");
    const stored = {
      lineage: this.state?.lineage ?? "",
      unchecked: [...this.unchecked],
      replacements: [...this.replacements],
    };
    writeAtomically(this.path, formatStored(FORMAT, stored), 0o600);
  }
}
