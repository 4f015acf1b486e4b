// What the holes of a template or of `format` must hold for it to give a text.
import { isPrimitive, type Plain, type Value } from "../../hcl/values.ts";
import { escapeRegExp } from "../../support/text.ts";
import type { Assignment, Solution } from "./assignment.ts";

/** Fixed text, or a hole and what it holds now. */
export type Piece = string | Value;

const SEPARATORS = /[,;=/\n]/g;
/** With more, matching could take very long. */
const MOST_HOLES = 8;

function textOf(piece: Piece): string | undefined {
  if (typeof piece === "string") return piece;
  return isPrimitive(piece) && piece.value !== null ? String(piece.value) : undefined;
}

/** In the type of the value that it replaces. Undefined if that has no such value. */
export function typedLike(old: Value, text: string): Plain | undefined {
  if (old.kind === "number") return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
  if (old.kind === "bool") return /^(true|false)$/.test(text) ? text === "true" : undefined;
  return old.kind !== "string" && /^(0|[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

/** A gateway must not become `10.0.0.1,ip6=auto` just because that would give the right text. */
function takesInMore(hole: Value, text: string): boolean {
  const old = textOf(hole);
  const isComputed = hole.trail?.place.kind === "conditional" || hole.trail?.place.kind === "call";
  if (isComputed || old === "") return false;
  return (text.match(old === undefined ? /[,=]/g : SEPARATORS) ?? []).some((sign) => !old?.includes(sign));
}

/** The solution in which only the `open` holes may change. */
function match(pieces: readonly Piece[], open: readonly Value[], wanted: string): Solution[] {
  const pattern = pieces.map((piece) => {
    if (typeof piece !== "string" && open.includes(piece)) return "(.*?)";
    const text = textOf(piece);
    return text === undefined ? "(?!)" : escapeRegExp(text);
  });
  const texts = new RegExp(`^${pattern.join("")}$`, "s").exec(wanted)?.slice(1);
  if (!texts) return [];
  const changed = open
    .map((old, index) => ({ old, text: texts[index] ?? "" }))
    .filter(({ old, text }) => text !== textOf(old));
  const assignments = changed.flatMap(({ old, text }): Assignment[] => {
    const typed = typedLike(old, text);
    return typed === undefined || takesInMore(old, text) ? [] : [{ old, wanted: typed }];
  });
  return assignments.length === changed.length && changed.length > 0 ? [assignments] : [];
}

/** A change of one hole comes before a change of several. */
export function solveText(pieces: readonly Piece[], wanted: string): Solution[] {
  const holes = pieces.filter((piece) => typeof piece !== "string");
  const single = holes.flatMap((hole) => match(pieces, [hole], wanted));
  const isSeparable = pieces.every(
    (piece, index) => typeof piece === "string" || typeof pieces[index + 1] !== "object",
  );
  const triesAll = single.length === 0 && isSeparable && holes.length <= MOST_HOLES && wanted.length <= 200;
  return triesAll ? match(pieces, holes, wanted) : single;
}

/** The pieces of `format(pattern, …)`. Undefined for a verb that does more than print its argument. */
export function piecesOfFormat(pattern: string, args: readonly Value[]): Piece[] | undefined {
  const parts = pattern.split(/%[sdv]/);
  if (parts.some((part) => part.includes("%")) || parts.length !== args.length + 1) return undefined;
  return parts.flatMap((part, index) => [part, ...args.slice(index, index + 1)]);
}
