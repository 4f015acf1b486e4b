import type { Code } from "../support/codes.ts";

/** What `tfpx explain CODE` prints, and docs/rules.md holds. Whole sentences, with backticks around what is typed. */
export interface Page {
  /** One short sentence that says what tfpx found. It also stands in lists. */
  readonly title: string;
  /** When the code is printed, and what would follow if nothing were done. */
  readonly meaning: string;
  /** What to do about it. */
  readonly cure: string;
}

/** The codes of one part of tfpx. */
export interface Area {
  readonly heading: string;
  /** The page of docs/ that has the worked examples. */
  readonly manual: string;
  readonly pages: Readonly<Partial<Record<Code, Page>>>;
}
