import fc from "fast-check";
import { expect } from "vitest";
import { attempt, UserError } from "../../src/support/errors.ts";
import {
  covers,
  formatAddress,
  formatModule,
  matchesTarget,
  parseAddress,
  parseTarget,
  withoutKeys,
} from "../../src/terraform/address.ts";
import { piece, spliced, splices } from "./mutations.ts";

const WORDS = [
  "module.",
  "data.",
  "a",
  ".b",
  "[0]",
  "[ 007 ]",
  '["k"]',
  "\\u00e9",
  "\\U0001f642",
  "\\u12",
  "$${",
  "\\n",
];
const key = fc.option(fc.oneof(fc.nat(), fc.string({ unit: piece(WORDS) })), { nil: undefined });
const name = fc.constantFrom("a", "data", "module", "b-2", "_é");
const address = fc.record({
  module: fc.array(fc.record({ name, key }), { maxLength: 3 }),
  mode: fc.constantFrom("managed", "data"),
  type: fc.constant("t"),
  name,
  key,
});

const keyless = ({ module, ...rest }) => ({
  ...rest,
  module: module.map((step) => ({ ...step, key: undefined })),
  key: undefined,
});

function survives(given) {
  const text = formatAddress(given);
  expect(parseAddress(text)).toEqual(given);
  expect(withoutKeys(text)).toBe(formatAddress(keyless(given)));
  for (const outer of [text, formatAddress({ ...given, key: undefined }), formatModule(given.module)].filter(Boolean)) {
    expect(matchesTarget(parseTarget(outer), text)).toBe(true);
    expect(covers(outer, text)).toBe(true);
  }
}

function isRefusedOrKept([given, edits]) {
  const text = spliced(formatAddress(given), edits);
  const target = attempt(() => parseTarget(text));
  if (target instanceof UserError) {
    expect(attempt(() => parseAddress(text))).toBeInstanceOf(UserError);
    return "refused";
  }
  const { module, resource } = target;
  expect(parseTarget(resource ? formatAddress({ module, ...resource }) : formatModule(module))).toEqual(target);
  return "read";
}

export const ADDRESSES = {
  "an address is read as it was printed, and its targets select it": { runs: 200, prepare: () => [address, survives] },
  "any text is refused, or read as an address that can be printed again": {
    runs: 500,
    prepare: () => [fc.tuple(address, splices(WORDS, { minLength: 1 })), isRefusedOrKept],
  },
};
