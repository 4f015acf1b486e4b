import type { Splice } from "./splice.ts";

/** A line as `fmt` sees it: a heredoc or a block comment belongs to the line on which it starts. */
interface Line {
  readonly start: number;
  /** Where its first `=` is, and how many brackets that follow it are still open. */
  equals?: number;
  open: number;
  /** Where its closing comment starts. */
  comment?: number;
}

const IN_CODE =
  /<<-?([\w-]+)\r?\n(?:[^\n]*\n)*?[ \t]*\1(?=\r?\n|$)|\/\*[\s\S]*?\*\/|(?:#|\/\/)[^\n]*|[=!<>]=|=>|["=\n{}[\]()]/g;
const IN_STRING = /\\.|\$\$\{|%%\{|[$%]\{|"/g;

function scan(text: string): Line[] {
  let line: Line = { start: 0, open: 0 };
  const lines = [line];
  const nesting: string[] = [];
  for (let position = 0; ; ) {
    const inString = nesting.at(-1) === '"';
    const pattern = inString ? IN_STRING : IN_CODE;
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    if (!match) return lines;
    const [token] = match;
    position = pattern.lastIndex;
    if (token === '"') {
      if (inString) nesting.pop();
      else nesting.push(token);
    } else if (token === "\n") {
      line = { start: position, open: 0 };
      lines.push(line);
    } else if (token === "=" && line.equals === undefined) {
      line.equals = match.index;
      line.open = 0;
    } else if (/^([$%]?\{|[[(])$/.test(token)) {
      nesting.push(token);
      line.open++;
    } else if (/^[}\])]$/.test(token)) {
      nesting.pop();
      line.open--;
    } else if (/^(#|\/\/)/.test(token) && text.slice(line.start, match.index).trim() !== "") {
      line.comment = match.index;
    }
  }
}

function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...new Intl.Segmenter().segment(text)].length;
}

/** Lines up one cell in each run of lines that have it. `growth` tracks how much wider each line has become. */
function alignCell(
  text: string,
  lines: readonly Line[],
  cellOf: (line: Line) => number | undefined,
  growth: Map<Line, number>,
): Splice[] {
  const runs: { line: Line; start: number; end: number; width: number }[][] = [[]];
  for (const line of lines) {
    const end = cellOf(line);
    if (end === undefined) {
      if (runs.at(-1)?.length) runs.push([]);
      continue;
    }
    const lead = text.slice(line.start, end).trimEnd();
    runs.at(-1)?.push({ line, start: line.start + lead.length, end, width: widthOf(lead) + (growth.get(line) ?? 0) });
  }
  return runs.flatMap((run) => {
    const column = run.reduce((widest, { width }) => Math.max(widest, width), 0) + 1;
    return run.flatMap(({ line, start, end, width }) => {
      const gap = " ".repeat(column - width);
      growth.set(line, gap.length - (end - start));
      return gap === text.slice(start, end) ? [] : [{ start, end, text: gap }];
    });
  });
}

/** The changes of white space by which `fmt` would line up the `=` signs and closing comments of adjacent lines. */
export function alignment(text: string): Splice[] {
  const lines = scan(text);
  const growth = new Map<Line, number>();
  return [
    ...alignCell(text, lines, ({ equals, open }) => (open === 0 ? equals : undefined), growth),
    ...alignCell(text, lines, ({ comment }) => comment, growth),
  ];
}
