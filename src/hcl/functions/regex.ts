import { COST, spend } from "../budget.ts";
import { list, map, NULL, string, type Value } from "../values.ts";
import { changed, type Family, fixed, joined, partsOf, pointsOf, reject, text } from "./builtin.ts";
import { compile, type Pattern } from "./re2.ts";
import { boundedSearch } from "./search.ts";

function findAll(pattern: Pattern, source: string): RegExpExecArray[] {
  return boundedSearch(pattern, source, () =>
    Array.from(source.matchAll(pattern.regexp), (match) => {
      spend(COST.expression + match.length * COST.element);
      return match;
    }),
  );
}

/** Go skips an empty match that touches the one before it. */
function matchesOf(pattern: Pattern, source: string): RegExpExecArray[] {
  return findAll(pattern, source).filter((match, index, all) => {
    const previous = all[index - 1];
    return match[0] !== "" || !previous || previous.index + previous[0].length < match.index;
  });
}

function regexall(expression: Value, source: Value): Value[] {
  const pattern = compile(text(expression));
  const names = pattern.groupNames;
  if (names.includes("") && names.some(Boolean)) reject("a pattern cannot mix named and unnamed groups");
  return matchesOf(pattern, text(source)).map(([whole, ...groups]) => {
    if (groups.length === 0) return changed(source, whole);
    const captured = groups.map((group) => (group === undefined ? NULL : string(group)));
    return names[0] ? map(captured.map((group, index) => [names[index] ?? "", group])) : list(captured);
  });
}

function replacePattern(source: string, pattern: Pattern, replacement: string): string {
  let [result, end] = ["", 0];
  for (const match of matchesOf(pattern, source)) {
    const expanded = replacement.replace(/\$(?:\$|\{([\p{L}\d_]+)\}|([\p{L}\d_]+))/gu, (_, braced, bare) => {
      const name: string | undefined = braced ?? bare;
      if (name === undefined) return "$";
      return match[/^(0|[1-9]\d*)$/.test(name) ? Number(name) : pattern.groupNames.indexOf(name) + 1 || -1] ?? "";
    });
    spend(COST.element + expanded.length * COST.character);
    result += source.slice(end, match.index) + expanded;
    end = match.index + match[0].length;
  }
  return result + source.slice(end);
}

function replace(source: string, search: string, replacement: string): string {
  if (/^\/.*\/$/s.test(search)) return replacePattern(source, compile(search.slice(1, -1)), replacement);
  return joined(search === "" ? ["", ...pointsOf(source), ""] : partsOf(source, search), replacement);
}

export const regexFunctions: Family = {
  regex: fixed((pattern, source) => regexall(pattern, source)[0] ?? reject("the pattern of regex does not match")),
  regexall: fixed((pattern, source) => list(regexall(pattern, source), "list")),
  replace: fixed((source, search, by) => changed(source, replace(text(source), text(search), text(by)))),
};
