// Reads a block's comments and blank lines, and writes them again around what the block has become.
import { indent } from "../../hcl/edit/render.ts";
import type { Span } from "../../hcl/source.ts";
import type { Attribute, Block, Body } from "../../hcl/syntax/ast.ts";
import type { Draft, Origin } from "../../providers/conversion/blocks.ts";

const COMMENT = /\/\*[\s\S]*?\*\/|(?:#|\/\/)[^\r\n]*/g;
const HEREDOC = /<<-?[\w-]+\r?\n/;

export function itemsOf({ attributes, blocks }: Body): (Attribute | Block)[] {
  return [...attributes.values(), ...blocks].sort((a, b) => a.start - b.start);
}

/** The comments between two items: that on the first one's line, and the rest. */
function commentsIn(gap: string): { beside: string | undefined; rest: string[] } {
  const all = [...gap.matchAll(COMMENT)];
  const isBeside = !!all[0] && !gap.slice(0, all[0].index).includes("\n");
  const texts = all.map(([text]) => text.trimEnd().replaceAll("\r", ""));
  return { beside: isBeside ? texts[0] : undefined, rest: texts.slice(Number(isBeside)) };
}

function gapsOf(body: Body): string[] {
  const items = itemsOf(body);
  const starts = [body.start + 1, ...items.map(({ end }) => end)];
  return starts.map((start, index) => body.file.text.slice(start, items[index]?.start ?? body.end - 1));
}

/** For a block itself: the comment beside its opening brace, and those after its last item. */
export function ownComments(body: Body): Pick<Origin, "beside" | "closing"> {
  const gaps = gapsOf(body);
  return { beside: commentsIn(gaps[0] ?? "").beside, closing: commentsIn(gaps.at(-1) ?? "").rest };
}

export function originsIn(body: Body): Map<Attribute | Block, Origin> {
  const gaps = gapsOf(body);
  return new Map(
    itemsOf(body).map((span, index): [Attribute | Block, Origin] => {
      const [before = "", after = ""] = [gaps[index], gaps[index + 1]];
      const origin = {
        span,
        above: commentsIn(before).rest,
        beside: commentsIn(after).beside,
        followsBlankLine: /\n\s*\n/.test(before),
      };
      if (!("body" in span)) return [span, origin];
      const { beside, closing = [] } = ownComments(span.body);
      return [span, { ...origin, beside, closing: [...closing, ...(origin.beside ? [origin.beside] : [])] }];
    }),
  );
}

/** Takes the indentation of its first line off the others. A heredoc's lines are its value, and stay. */
export function outdented(text: string, { file, start }: Span): string {
  if (!text.includes("\n")) return text;
  const plain = text.replaceAll("\r\n", "\n");
  if (HEREDOC.test(plain)) return plain;
  const [margin = ""] = /^[ \t]*/.exec(file.text.slice(file.text.lastIndexOf("\n", start) + 1, start)) ?? [];
  return plain.replaceAll(`\n${margin}`, "\n");
}

/** One string for each line, except that a heredoc stays with the line that starts it. */
export function linesOf(text: string): string[] {
  return HEREDOC.test(text) ? [text] : text.split("\n");
}

function positionOf(draft: Draft): number {
  const own = [...draft.origins, ...[...draft.args.values()].flatMap(({ origins }) => origins)];
  return Math.min(...own.map(({ span }) => span.start), ...draft.blocks.map(positionOf));
}

function byPosition<Item>(items: Iterable<Item>, position: (item: Item) => number): Item[] {
  return [...items].sort((a, b) => Math.sign(position(a) - position(b)) || 0);
}

/** Writes the blocks that one block has become, with each of its comments once. */
export class Layout {
  private readonly written = new Set<Origin>();
  private readonly hoisted = new Set<Origin>();

  /** @param unit One level of indentation. */
  constructor(private readonly unit: string) {}

  /**
   * @param all The origins of the whole block. The comments of what has gone are kept in their order.
   * @param kept Nested blocks that are given as text.
   */
  block(
    header: string,
    draft: Draft,
    all: readonly Origin[] = [],
    kept: readonly (readonly [Origin, string])[] = [],
  ): string[] {
    const own = draft.origins.flatMap((origin) => this.claim(origin));
    const sections = this.sections(draft);
    const verbatim = kept.map(([origin, text]) => {
      this.written.add(origin);
      return [...origin.above, ...linesOf(text)];
    });
    const closing = own.flatMap(({ closing }) => closing ?? []);
    const left = all
      .flatMap((origin) => this.claim(origin))
      .flatMap((origin) => [...this.above([origin]), origin.beside ?? [], origin.closing ?? []].flat());
    const body = [...sections, left, ...verbatim, closing].filter((lines) => lines.length > 0);
    const beside = own.flatMap(({ beside }) => beside ?? []).join(" ");
    const lines = body.flatMap((each, index) => (index > 0 ? ["", ...each] : each));
    if (lines.length === 0 && !beside) return [`${header} {}`];
    return [`${header} {${beside && ` ${beside}`}`, ...indent(lines, this.unit), "}"];
  }

  private claim(origin: Origin): Origin[] {
    if (this.written.has(origin)) return [];
    this.written.add(origin);
    return [origin];
  }

  private above(origins: readonly Origin[]): string[] {
    const fresh = origins.filter((origin) => !this.hoisted.has(origin));
    for (const origin of fresh) this.hoisted.add(origin);
    return fresh.flatMap(({ above }) => above);
  }

  private sections(draft: Draft): string[][] {
    const args = byPosition(draft.args, ([name, { origins }]) =>
      name === "interface" ? -1 : (origins[0]?.span.start ?? Number.POSITIVE_INFINITY),
    );
    const lines = args.flatMap(([name, { text, origins }], index) => {
      const own = origins.flatMap((origin) => this.claim(origin));
      const notes = own.flatMap(({ beside, closing = [] }) => [...(beside ? [beside] : []), ...closing]);
      const isBeside = notes.length === 1 && !HEREDOC.test(text);
      const isApart = index > 0 && draft.type === "" && own[0]?.followsBlankLine;
      return [
        ...(isApart ? [""] : []),
        ...this.above(own),
        ...(isBeside ? [] : notes),
        ...linesOf(`${name} = ${text}${isBeside ? ` ${notes[0]}` : ""}`),
      ];
    });
    // Blocks of one type stay together and in their order, which gives a device its number.
    const types = [...new Set(byPosition(draft.blocks, positionOf).map(({ type }) => type))];
    return [
      lines,
      ...types.flatMap((type) =>
        draft.blocks.filter((block) => block.type === type).map((block) => this.nested(block)),
      ),
    ];
  }

  /** A comment above the first thing that went into a new block is taken for that block's heading. */
  private heading(draft: Draft): string[] {
    if (draft.origins.length > 0) return this.above(draft.origins);
    const first = (block: Draft): Origin[] => [
      ...block.origins,
      ...[...block.args.values()].flatMap(({ origins }) => origins),
      ...block.blocks.flatMap(first),
    ];
    return this.above(byPosition(first(draft), ({ span }) => span.start).slice(0, 1));
  }

  private nested(draft: Draft): string[] {
    const { type, repetition } = draft;
    const heading = this.heading(draft);
    if (!repetition) return [...heading, ...this.block(type, draft)];
    const { collection, iterator } = repetition;
    const body = [
      ...linesOf(`for_each = ${collection}`),
      ...(iterator === type ? [] : [`iterator = ${iterator}`]),
      ...this.block("content", draft),
    ];
    return [...heading, `dynamic "${type}" {`, ...indent(body, this.unit), "}"];
  }
}
