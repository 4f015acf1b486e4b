import MagicString from "magic-string";

export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** By position; of two insertions at one offset, the one given first stays first. */
export function inOrder<Edit extends Splice>(edits: readonly Edit[]): Edit[] {
  return edits.toSorted((a, b) => a.start - b.start || a.end - b.end);
}

export function overlap(ordered: readonly Splice[]): boolean {
  return ordered.some((edit, index) => edit.start < (ordered[index - 1]?.end ?? 0));
}

export function splice(text: string, ordered: readonly Splice[]): string {
  const result = new MagicString(text);
  for (const { start, end, text: replacement } of ordered) {
    if (start === end) result.appendLeft(start, replacement);
    else result.update(start, end, replacement);
  }
  return result.toString();
}

/** The edits to an original that have the effect of `first` and then `second`. `middle` is the text between the two. */
export function compose(first: readonly Splice[], middle: string, second: readonly Splice[]): Splice[] {
  let shift = 0;
  const placed = first.map(({ start, end, text }) => {
    const growth = text.length - (end - start);
    const at = start + shift;
    shift += growth;
    return { start: at, end: at + text.length, text, growth };
  });
  const touching: { start: number; end: number; growth: number; later: Splice[] }[] = [];
  for (const edit of inOrder<Splice & { growth?: number }>([...placed, ...second])) {
    let run = touching.at(-1);
    if (!run || edit.start > run.end) {
      run = { start: edit.start, end: edit.end, growth: 0, later: [] };
      touching.push(run);
    }
    run.end = Math.max(run.end, edit.end);
    if (edit.growth === undefined)
      run.later.push({ ...edit, start: edit.start - run.start, end: edit.end - run.start });
    else run.growth += edit.growth;
  }
  shift = 0;
  return touching.map(({ start, end, growth, later }) => {
    const originalStart = start - shift;
    shift += growth;
    return { start: originalStart, end: end - shift, text: splice(middle.slice(start, end), later) };
  });
}
