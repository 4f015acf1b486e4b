// Damage to valid samples. Random input alone would seldom get past a parser's first check.
import fc from "fast-check";

const MARKS = [...",;=:/\\.\"'[]{}$%# \t\n\r\0-_0", "\u001b[2J", "\u009b", "\u202e", "é", "🙂", "\ud800", "${", "%{"];
const WORDS = ["", "__proto__", "constructor", "toString", "length", "NaN", "-1", "1e999", "9".repeat(400), "%zz"];

/** A piece of text, from the parser's own `words` as often as not. */
export function piece(words = []) {
  return fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...(words.length > 0 ? words : MARKS)) },
    { weight: 2, arbitrary: fc.constantFrom(...MARKS) },
    { weight: 1, arbitrary: fc.constantFrom(...WORDS) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
  );
}

/** Without the bias of `fc.nat` towards its ends, so that every part of a sample is reached. */
export const position = fc.noBias(fc.nat(100_000));

export const pick = (items, index) => items[index % items.length];

/** For `spliced`. A piece that is repeated shows up a pattern that backtracks. */
export function splices(words, { minLength = 0, longest = 2000 } = {}) {
  const times = fc.oneof({ weight: 30, arbitrary: fc.constant(1) }, { weight: 1, arbitrary: fc.constant(longest) });
  const removed = fc.constantFrom(0, 0, 1, 3, 1000);
  return fc.array(fc.record({ at: position, removed, text: piece(words), times }), { minLength, maxLength: 3 });
}

export function spliced(sample, edits) {
  return edits.reduce((whole, { at, removed, text, times }) => {
    const start = at % (whole.length + 1);
    return whole.slice(0, start) + text.repeat(times) + whole.slice(start + removed);
  }, sample);
}

const NUMBERS = [0, 1, 2, -1, 0.5, 100, 2 ** 31, 2 ** 53, 1e308];
const DEEP = JSON.parse(`${"[".repeat(200)}${"]".repeat(200)}`);

/** For `damaged`. Most keep a value's type, or the schema would refuse nearly all. */
export function damages(words) {
  const damage = fc.record({
    at: position,
    how: fc.constantFrom("alter", "alter", "alter", "word", "word", "borrow", "borrow", "remove", "double", "replace"),
    from: position,
    word: piece(words),
    edits: splices(words, { minLength: 1 }),
    value: fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(null, [], {}, DEEP)),
  });
  return fc.array(damage, { maxLength: 3 });
}

function placesIn(parent) {
  if (typeof parent !== "object" || parent === null) return [];
  return Object.keys(parent).flatMap((key) => [{ parent, key, old: parent[key] }, ...placesIn(parent[key])]);
}

function replacement(old, { how, from, word, edits, value }, places) {
  const alike = places.filter((place) => typeof place.old === typeof old);
  if (how === "borrow") return pick(alike, from).old;
  if (typeof old === "boolean" && how !== "replace") return !old;
  if (typeof old === "number" && how !== "replace") return pick([old + 1, old - 1, ...NUMBERS], from);
  if (typeof old === "string" && how !== "replace") return how === "word" ? word : spliced(old, edits);
  return value;
}

/** A copy of a JSON document with values altered, removed, doubled or taken from elsewhere in it. */
export function damaged(sample, list) {
  const document = structuredClone(sample);
  for (const damage of list) {
    const places = placesIn(document);
    const { parent, key, old } = pick(places, damage.at);
    const isElement = Array.isArray(parent);
    if (damage.how === "remove" && isElement) parent.splice(Number(key), 1);
    else if (damage.how === "remove") delete parent[key];
    else if (damage.how === "double" && isElement) parent.push(structuredClone(old));
    else parent[key] = structuredClone(replacement(old, damage, places));
  }
  return document;
}

/** For `spliced`, on a document's text: seldom, since what is left is seldom JSON. */
export const tears = fc.oneof({ weight: 9, arbitrary: fc.constant([]) }, { weight: 1, arbitrary: splices() });
