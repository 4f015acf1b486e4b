import { remember } from "../support/collections.ts";

/** One version of one file. Parsed forms are cached on this object. */
export interface SourceFile {
  /** Absolute, with symbolic links resolved. */
  readonly path: string;
  readonly text: string;
}

/** Offsets into `file.text`; the end is exclusive. */
export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** Replaces a span, which is empty for an insertion. */
export interface SpanEdit extends Span {
  readonly text: string;
}

/** The file system as the evaluator sees it, so that an edit can be evaluated before it is written. */
export interface Files {
  /** Undefined if there is no such file. Throws a `UserError` if it cannot be read as text. */
  read(path: string): SourceFile | undefined;
  /** The names in a directory, in byte order; none if it does not exist. */
  list(directory: string): readonly DirectoryEntry[];
}

export interface DirectoryEntry {
  readonly name: string;
  readonly isDirectory: boolean;
  readonly isLink?: boolean;
}

export function textOf({ file, start, end }: Span): string {
  return file.text.slice(start, end);
}

const lineStarts = new WeakMap<SourceFile, number[]>();

/** The line on which a span starts, counting from 1. */
export function lineOf({ file, start }: Pick<Span, "file" | "start">): number {
  const starts = remember(lineStarts, file, () => [0, ...Array.from(file.text.matchAll(/\n/g), (at) => at.index + 1)]);
  let [low, high] = [0, starts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? 0) <= start) low = middle;
    else high = middle;
  }
  return low + 1;
}

/** `path:line`, for messages. Output shortens the path when it prints one. */
export function locationOf(span: Pick<Span, "file" | "start">): string {
  return `${span.file.path}:${lineOf(span)}`;
}

export function lineEndingOf(file: SourceFile): string {
  return /\r?\n/.exec(file.text)?.[0] ?? "\n";
}
