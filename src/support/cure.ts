import type { Position } from "./location.ts";

/** A program and its arguments, for the root module. Output adds the flags that lead there. */
export interface CommandStep {
  readonly kind: "command";
  readonly argv: readonly string[];
}

/** Puts `text` in the place of a span of a file, which is empty for an insertion. A missing file is created. */
export interface EditStep {
  readonly kind: "edit";
  /** Absolute. */
  readonly path: string;
  /** In UTF-16 units. */
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export type Step = CommandStep | EditStep;

/** One way to make a diagnostic go away. */
export interface Cure {
  /** One or more sentences. */
  readonly text: string;
  /** What the text asks for, in order. There are none where only a person can act, as in bringing a node back. */
  readonly steps: readonly Step[];
}

/** Cures, the best first. Plain text is a cure without steps, and a falsy item one whose precondition does not hold. */
export type Advice = string | Cure | readonly (string | Cure | false | undefined)[];

export function command(...argv: readonly string[]): CommandStep {
  return { kind: "command", argv };
}

export function tfpx(...args: readonly string[]): CommandStep {
  return command("tfpx", ...args);
}

function shellWord(word: string): string {
  return /^[\w.,:=@/+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

/** Edits that belong together, for a `cure` template. With none, the words around them stand alone. */
export function editing(edits: readonly (Position & Pick<EditStep, "end" | "text">)[]): Cure {
  return {
    text: "",
    steps: edits.map(({ file, start, end, text }) => ({ kind: "edit", path: file.path, start, end, text })),
  };
}

/** As it would be typed into a POSIX shell. */
export function commandLine({ argv }: CommandStep): string {
  return argv.map(shellWord).join(" ");
}

/** Names a command that is no step of the cure: one that only shows something, or is for another day. */
export function mention(step: CommandStep): string {
  return `\`${commandLine(step)}\``;
}

/**
 * A template tag that keeps a cure's words and its steps together: cure`Run ${tfpx("sync-nodes")}.`
 * A command is printed in backticks. An edit prints nothing, so the words around it must describe it.
 */
export function cure(words: TemplateStringsArray, ...values: readonly (string | number | Step | Cure)[]): Cure {
  const parts = values.map((value): Cure => {
    if (typeof value !== "object") return { text: String(value), steps: [] };
    if (!("kind" in value)) return value;
    return { text: value.kind === "command" ? mention(value) : "", steps: [value] };
  });
  return {
    text: words.map((word, index) => word + (parts[index]?.text ?? "")).join(""),
    steps: parts.flatMap(({ steps }) => steps),
  };
}

export function curesFrom(advice: Advice): Cure[] {
  return [advice].flat().flatMap((each) => {
    if (!each) return [];
    return typeof each === "string" ? { text: each, steps: [] } : each;
  });
}

/** For an error that follows a write: what it says of its own step would be read as said of the whole run. */
export function afterWriting(cures: readonly Cure[]): Cure[] {
  return cures
    .map((each) => ({ ...each, text: each.text.replace(/Nothing was changed\. ?/, "") }))
    .filter(({ text }) => text !== "");
}

/** All the cures as one text. */
export function nextStepOf({ cures }: { readonly cures: readonly Cure[] }): string {
  return cures
    .map(({ text }) => text)
    .join(" ")
    .replaceAll(" \n", "\n");
}
