// A block as its owner wrote it, and the one that takes its place.
import type { Span } from "../../hcl/source.ts";
import type { Term } from "./terms.ts";

/** Where an argument or a block stood, with its comments. */
export interface Origin {
  readonly span: Span;
  readonly above: readonly string[];
  readonly beside?: string | undefined;
  /** Of a block: the comments after its last item. */
  readonly closing?: readonly string[];
  readonly followsBlankLine: boolean;
}

export interface GivenArgument {
  readonly name: string;
  readonly term: Term;
  readonly origin: Origin;
}

/** What makes a block `dynamic`. */
export interface Repetition {
  readonly collection: string;
  readonly iterator: string;
}

/** A converter takes from it what it understands. What is left cannot be converted. */
export class Given {
  readonly taken = new Set<GivenArgument | Given>();

  constructor(
    readonly type: string,
    readonly origin: Origin,
    readonly args: ReadonlyMap<string, GivenArgument> = new Map(),
    readonly blocks: readonly Given[] = [],
    readonly repetition?: { readonly collection: Term; readonly iterator: string },
  ) {}

  /** A null or an empty string says nothing. */
  peek(name: string): GivenArgument | undefined {
    const argument = this.args.get(name);
    return argument?.term.constant === null || argument?.term.constant === "" ? undefined : argument;
  }

  take(name: string): GivenArgument | undefined {
    const argument = this.args.get(name);
    if (argument) this.taken.add(argument);
    return this.peek(name);
  }

  takeBlocks(type?: string): Given[] {
    const blocks = this.blocks.filter((block) => (type ?? block.type) === block.type);
    for (const block of blocks) this.taken.add(block);
    return blocks;
  }

  get repeats(): Repetition | undefined {
    return this.repetition && { collection: this.repetition.collection.text, iterator: this.repetition.iterator };
  }
}

export interface DraftArgument {
  readonly text: string;
  readonly origins: readonly Origin[];
}

export class Draft {
  readonly args = new Map<string, DraftArgument>();
  readonly blocks: Draft[] = [];

  constructor(
    readonly type: string,
    readonly origins: readonly Origin[] = [],
    public repetition?: Repetition,
  ) {}

  /** @param path Such as `cpu.cores`. The blocks on the way are added as they are needed. */
  set(path: string, text: string, ...origins: readonly (Origin | undefined)[]): void {
    const [block, name] = this.holderOf(path);
    block.args.set(name, { text, origins: origins.filter((origin) => !!origin) });
  }

  setDefault(path: string, text: string): void {
    const [block, name] = this.holderOf(path);
    if (!block.args.has(name)) block.set(name, text);
  }

  find(type: string): Draft | undefined {
    return this.blocks.find((block) => block.type === type);
  }

  /** The one block of a type. */
  block(type: string): Draft {
    return this.find(type) ?? this.add(type);
  }

  add(type: string, origins: readonly Origin[] = [], repetition?: Repetition): Draft {
    const block = new Draft(type, origins, repetition);
    this.blocks.push(block);
    return block;
  }

  private holderOf(path: string): [Draft, string] {
    const steps = path.split(".");
    const name = steps.pop() ?? "";
    return [steps.reduce<Draft>((block, step) => block.block(step), this), name];
  }
}
