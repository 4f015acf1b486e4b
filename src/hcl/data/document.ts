import { remember } from "../../support/collections.ts";
import { spendOnParsing } from "../budget.ts";
import { type Datum, passThrough } from "../origins.ts";
import type { SourceFile } from "../source.ts";
import { type StringValue, type UnknownCause, unknown, type Value } from "../values.ts";

const DEEPEST_NESTING = 200;

/** Why a text cannot be decoded. It never quotes the text, which might hold secrets. */
export class DecodeError extends Error {
  constructor(
    readonly kind: UnknownCause,
    reason: string,
    readonly offset: number,
  ) {
    super(reason);
  }
}

export function checkDepth(depth: number, offset: number): void {
  if (depth <= DEEPEST_NESTING) return;
  throw new DecodeError("unsupported", `the data is nested more than ${DEEPEST_NESTING} levels deep`, offset);
}

export interface Document {
  readonly file: SourceFile;
  /** False for a computed string, whose values have no place that could be edited. */
  readonly isFile: boolean;
}

export function traced(document: Document, value: Value, datum: Datum): Value {
  return document.isFile ? passThrough(value, datum) : value;
}

/** Makes a decoder that reads each file once, and gives an unknown for what `decode` refuses. */
export function decoder(decode: (document: Document) => Value): (source: StringValue) => Value {
  const decoded = new WeakMap<SourceFile, Value>();
  function attempt(file: SourceFile, isFile: boolean): Value {
    spendOnParsing(file, { isFile });
    try {
      return decode({ file, isFile });
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      const at = isFile ? { file, start: error.offset, end: error.offset } : undefined;
      return unknown(error.kind, error.message, [], at);
    }
  }
  return ({ file, value }) =>
    file ? remember(decoded, file, () => attempt(file, true)) : attempt({ path: "", text: value }, false);
}
