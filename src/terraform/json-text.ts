export type JsonStep = string | number;

interface Layout {
  /** A line ending and the indentation of this value's own line; empty in a document written on one line. */
  readonly margin: string;
  readonly indent: string;
}

interface Member {
  /** White space, and in an object the key and its colon. */
  readonly lead: string;
  readonly key: string | undefined;
  readonly value: JsonText;
}

interface Container {
  readonly head: string;
  readonly members: Member[];
  tail: string;
}

const KEY = /^\s*"((?:[^"\\]|\\.)*)"\s*:\s*/;
const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
/** The outline of a smaller container is cheaper to find again than to keep. */
const WORTH_KEEPING = 1024;

interface Outline {
  /** The container's own commas and then its closing bracket, as offsets from its opening bracket. */
  readonly separators: number[];
  /** The outlines of its large members, by their index. */
  large?: Map<number, Outline>;
}

/** One pass serves every level, so a state is not scanned anew for its resources and for their instances. */
function outlineOf(text: string): Outline {
  const open: { readonly start: number; readonly outline: Outline }[] = [];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < QUOTE) continue;
    if (code === QUOTE) {
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++) if (text.charCodeAt(at) === BACKSLASH) at++;
    } else if (code === 0x5b || code === 0x7b) open.push({ start: at, outline: { separators: [] } });
    else if (code === COMMA || code === 0x5d || code === 0x7d) {
      const inner = code === COMMA ? open.at(-1) : open.pop();
      if (!inner) break;
      inner.outline.separators.push(at - inner.start);
      if (code === COMMA) continue;
      const outer = open.at(-1)?.outline;
      if (!outer) return inner.outline;
      if (at - inner.start < WORTH_KEEPING) continue;
      outer.large ??= new Map();
      outer.large.set(outer.separators.length, inner.outline);
    }
  }
  throw new SyntaxError("unbalanced JSON");
}

/**
 * A JSON value that is edited as text and split only as far as it is visited. Whatever is not edited keeps its bytes,
 * so numbers beyond 2^53, key order and escapes survive, and a large state is never held as a second tree.
 */
export class JsonText {
  private container: Container | undefined;

  private constructor(
    private readonly source: string,
    private readonly layout: Layout,
    private readonly outline?: Outline,
  ) {}

  static of(text: string): JsonText {
    const [, margin = "", indent = ""] = /^\s*\{(\r?\n)([ \t]*)/.exec(text) ?? [];
    return new JsonText(text, { margin, indent });
  }

  get kind(): "object" | "array" | "scalar" {
    const first = this.source.trimStart()[0];
    return first === "{" ? "object" : first === "[" ? "array" : "scalar";
  }

  get children(): JsonText[] {
    return this.kind === "scalar" ? [] : this.open().members.map(({ value }) => value);
  }

  get(step: JsonStep): JsonText | undefined {
    return this.accepts(step) ? this.open().members[this.indexOf(step)]?.value : undefined;
  }

  /** Whether this is the kind of container that `step` leads into. */
  accepts(step: JsonStep): boolean {
    return this.kind === (typeof step === "number" ? "array" : "object");
  }

  /** Replaces a member, or adds it at the end. */
  set(step: JsonStep, value: unknown): JsonText {
    const { members } = this.open();
    const index = this.indexOf(step);
    const old = members[index];
    if (!old) return this.insert(members.length, value, typeof step === "string" ? step : undefined);
    const child = this.childFor(value);
    members[index] = { ...old, value: child };
    return child;
  }

  insert(index: number, value: unknown, key?: string): JsonText {
    const container = this.open();
    const { margin, indent } = this.layout;
    const label = key === undefined ? "" : `${JSON.stringify(key)}:${margin && " "}`;
    const child = this.childFor(value);
    if (container.members.length === 0) container.tail = margin + container.tail.trimStart();
    container.members.splice(index, 0, { lead: margin + indent + label, key, value: child });
    return child;
  }

  remove(step: JsonStep): void {
    const container = this.open();
    const index = this.indexOf(step);
    if (index >= 0) container.members.splice(index, 1);
    if (container.members.length === 0) container.tail = container.tail.trimStart();
  }

  parse(): unknown {
    return JSON.parse(this.toString());
  }

  toString(): string {
    if (!this.container) return this.source;
    const { head, members, tail } = this.container;
    // Concatenation links the pieces, where `join` would copy them at every level.
    return members.reduce((text, { lead, value }, index) => `${text}${index ? "," : ""}${lead}${value}`, head) + tail;
  }

  private indexOf(step: JsonStep): number {
    return typeof step === "number" ? step : this.open().members.findLastIndex(({ key }) => key === step);
  }

  private childLayout(): Layout {
    return { margin: this.layout.margin + this.layout.indent, indent: this.layout.indent };
  }

  private childFor(value: unknown): JsonText {
    const layout = this.childLayout();
    return new JsonText(JSON.stringify(value, null, layout.indent).replaceAll("\n", layout.margin), layout);
  }

  private open(): Container {
    if (this.container) return this.container;
    const { source } = this;
    const open = source.search(/\S/);
    const [isObject, layout] = [this.kind === "object", this.childLayout()];
    const members: Member[] = [];
    let end = open + 1;
    let start = end;
    const { separators, large } = this.outline ?? outlineOf(source);
    for (const separator of separators) {
      const whole = source.slice(start, open + separator);
      const text = separator === separators.at(-1) ? whole.trimEnd() : whole;
      if (text === "") break;
      // This runs for every member that is visited, mostly before it is optimised, so it unpacks no arrays.
      const match = (isObject ? KEY : /^\s*/).exec(text);
      const lead = match?.[0] ?? "";
      const key = match?.[1];
      const value = new JsonText(text.slice(lead.length), layout, large?.get(members.length));
      members.push({ lead, key: key?.includes("\\") ? JSON.parse(`"${key}"`) : key, value });
      end = start + text.length;
      start = open + separator + 1;
    }
    this.container = { head: source.slice(0, open + 1), members, tail: source.slice(end) };
    return this.container;
  }
}
