import { COST, spend } from "../budget.ts";
import { bool, string, type Value } from "../values.ts";
import {
  type Builtin,
  changed,
  type Family,
  fixed,
  integer,
  itemsOfAll,
  joined,
  listOf,
  partsOf,
  pointsOf,
  strings,
  text,
  transforming,
  unsure,
  variadic,
} from "./builtin.ts";

/** What Terraform counts as characters: grapheme clusters. */
export function characters(source: string): string[] {
  if (/^[\n\t -~]*$/.test(source)) return pointsOf(source);
  // Node copies the whole text for each cluster.
  spend(source.length * (COST.expression + source.length * COST.character ** 2));
  return Array.from(new Intl.Segmenter().segment(source), ({ segment }) => segment);
}

/** Go maps each code point by itself, where JavaScript looks at its neighbours and may give several. */
function recase(source: string, method: "toLowerCase" | "toUpperCase"): string {
  spend(source.length * COST.scannedCharacter);
  return source.replace(/\p{ASCII}+|./gsu, (part) => {
    const result = part[method]();
    return result.length === part.length ? result : unsure("a change of case in this script");
  });
}

function trim(source: string, isCut: (character: string) => boolean): string {
  const points = pointsOf(source);
  const isKept = (character: string): boolean => !isCut(character);
  return points.slice(Math.max(points.findIndex(isKept), 0), points.findLastIndex(isKept) + 1).join("");
}

function substr(source: Value, offset: Value, length: Value): Value {
  const [rest, count] = [characters(text(source)).slice(integer(offset)), integer(length)];
  // Terraform takes a length of 0 to mean "the rest" when the offset counts from the end.
  const takesRest = count < 0 || (count === 0 && integer(offset) < 0);
  return changed(source, (takesRest ? rest : rest.slice(0, count)).join(""));
}

function title(source: string): string {
  if (/\P{ASCII}/u.test(source)) unsure("a change of case in this script");
  return source.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
}

function testing(holds: (source: string, part: string) => boolean): Builtin {
  return fixed((source, part) => bool(holds(text(source), text(part))));
}

function cutting(cut: (source: string, part: string) => string): Builtin {
  return fixed((source, part) => changed(source, cut(text(source), text(part))));
}

export const stringFunctions: Family = {
  chomp: transforming((source) => source.replace(/(?<![\r\n])[\r\n]+$/, "")),
  endswith: testing((source, part) => source.endsWith(part)),
  indent: fixed((width, source) =>
    changed(source, joined(partsOf(text(source), "\n"), `\n${" ".repeat(integer(width))}`)),
  ),
  join: variadic(2, ([separator, ...lists]) => {
    const parts = itemsOfAll(lists.map(listOf)).map(text);
    return string(joined(parts, text(separator)).normalize());
  }),
  lower: transforming((source) => recase(source, "toLowerCase")),
  split: fixed((separator, source) => {
    return strings(text(separator) === "" ? pointsOf(text(source)) : partsOf(text(source), text(separator)));
  }),
  startswith: testing((source, part) => source.startsWith(part)),
  strcontains: testing((source, part) => source.includes(part)),
  strrev: transforming((source) => characters(source).reverse().join("")),
  substr: fixed(substr),
  title: transforming(title),
  trim: cutting((source, cut) => trim(source, (character) => cut.includes(character))),
  trimprefix: cutting((source, part) => (source.startsWith(part) ? source.slice(part.length) : source)),
  trimspace: transforming((source) => trim(source, (character) => /\p{White_Space}/u.test(character))),
  trimsuffix: cutting((source, part) =>
    source.endsWith(part) ? source.slice(0, source.length - part.length) : source,
  ),
  upper: transforming((source) => recase(source, "toUpperCase")),
};
