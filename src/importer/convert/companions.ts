// Resources that a converted one needs beside it, with an instance for each of its own.
import type { Block } from "../../hcl/syntax/ast.ts";
import { Draft, type Origin } from "../../providers/conversion/blocks.ts";

export interface Companion {
  readonly type: string;
  readonly name: string;
  readonly origins: readonly Origin[];
  readonly draft: Draft;
  readonly condition: string | undefined;
  /** The meta-arguments that it takes from the resource. */
  readonly shares: RegExp;
}

/** `[count.index]`, `[each.key]` or nothing. */
export function ownKeyOf({ body }: Block): string {
  return body.attributes.has("count") ? "[count.index]" : body.attributes.has("for_each") ? "[each.key]" : "";
}

/** @param repetition The resource's `count` or `for_each`, and its `provider`, by name. */
export function repeated({ draft, condition }: Companion, repetition: ReadonlyMap<string, string>): Draft {
  const [count, collection] = [repetition.get("count"), repetition.get("for_each")];
  const meta = new Map(repetition);
  let adapt = (text: string): string => text;
  if (condition && collection) {
    meta.set(
      "for_each",
      `{ for key, value in ${collection} : key => value if ${condition.replace(/\beach\.(key|value)\b/g, "$1")} }`,
    );
  } else if (condition && count && condition.includes("count.index")) {
    meta.delete("count");
    meta.set(
      "for_each",
      `{ for index in range(${count}) : index => index if ${condition.replaceAll("count.index", "index")} }`,
    );
    adapt = (text) => text.replaceAll("count.index", "each.value");
  } else if (condition) meta.set("count", `${condition} ? ${count?.includes("?") ? `(${count})` : (count ?? 1)} : 0`);
  const result = new Draft("");
  for (const [name, text] of meta) result.set(name, text);
  for (const [name, { text }] of draft.args) result.set(name, adapt(text));
  result.blocks.push(...draft.blocks);
  return result;
}
