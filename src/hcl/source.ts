/** One version of one file. Parsed forms are cached on this object. */
export interface SourceFile {
  /** Absolute, with symbolic links resolved. */
  readonly path: string;
  readonly text: string;
  /** Text that was wrapped in order to be parsed, so that its lines are not those of the file. */
  readonly isFragment?: boolean;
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

export function lineEndingOf(file: SourceFile): string {
  return /\r?\n/.exec(file.text)?.[0] ?? "\n";
}

export function startOfLine({ text }: SourceFile, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}
