// A converted resource's `lifecycle` block.
import { indent } from "../../hcl/edit/render.ts";
import { inOrder, type Splice } from "../../hcl/edit/splice.ts";
import { addToBody, appendItem, removeLines } from "../../hcl/edit/structure.ts";
import { textOf } from "../../hcl/source.ts";
import type { Block, Expression, Tuple } from "../../hcl/syntax/ast.ts";
import { pathOf } from "../../hcl/syntax/walk.ts";
import type { Draft } from "../../providers/conversion/blocks.ts";
import { parsePath } from "../../terraform/attribute-path.ts";

/** Items to add, by the argument that lists them. */
export type Additions = ReadonlyMap<string, readonly string[]>;

/** Gives the paths that take an item's place, or nothing once it has reported that there are none. */
export type Translate = (path: readonly (string | number)[], item: Expression) => readonly string[];

/** To ignore an argument does not ignore the block around it, so one that is not written is ignored whole. */
export function withinDraft(path: string, draft: Draft): string {
  const [first = "", ...rest] = path.split(".");
  if (rest.length === 0) return path;
  const type = first.replace(/\[.*/, "");
  const inner = draft.find(type);
  return inner ? `${first}.${withinDraft(rest.join("."), inner)}` : type;
}

function ignoredEdits(list: Tuple, translate: Translate, added: readonly string[]): Splice[] {
  const seen = new Set<string>();
  const fresh = (paths: readonly string[]): string[] => paths.filter((path) => !seen.has(path) && seen.add(path));
  const converted = list.items.map((item) =>
    fresh(translate(item.kind === "literal" ? parsePath(String(item.value)) : (pathOf(item) ?? []), item)),
  );
  const extra = fresh(added);
  const lines = list.items.map((item) => {
    const comma = /^[ \t]*,/.exec(item.file.text.slice(item.end, item.end + 20))?.[0] ?? "";
    return removeLines({ ...item, end: item.end + comma.length });
  });
  if (list.items.length === 0 || !textOf(list).includes("\n") || lines.includes(undefined))
    return [{ ...list, text: `[${[...converted.flat(), ...extra].join(", ")}]` }];
  // One item to a line, so that each comment stays with its item.
  return list.items.map((item, index) => {
    // What is added comes first, where it takes no item's comment.
    const paths = [...(index === 0 ? extra : []), ...(converted[index] ?? [])];
    const margin = item.file.text.slice(item.file.text.lastIndexOf("\n", item.start) + 1, item.start);
    return paths.length > 0 ? { ...item, text: paths.join(`,\n${margin}`) } : (lines[index] as Splice);
  });
}

/** The edits of a block that exists, apart from those of its references. */
export function lifecycleEdits({ body }: Block, translate: Translate, additions: Additions): Splice[] {
  const ignored = body.attributes.get("ignore_changes")?.value;
  const edits =
    ignored?.kind === "tuple" ? ignoredEdits(ignored, translate, additions.get("ignore_changes") ?? []) : [];
  const missing = [...additions].filter(([name]) => !body.attributes.has(name));
  const triggers = body.attributes.get("replace_triggered_by")?.value;
  const appended =
    triggers?.kind === "tuple"
      ? (additions.get("replace_triggered_by") ?? []).flatMap((item) => appendItem(triggers, item))
      : [];
  return inOrder([
    ...edits,
    ...appended,
    ...(missing.length > 0 ? addToBody(body, argumentLines(new Map(missing))) : []),
  ]);
}

function argumentLines(additions: Additions): string[] {
  return [...additions].map(([name, items]) => `${name} = [${items.join(", ")}]`);
}

export function newLifecycle(additions: Additions, unit: string): string {
  return ["lifecycle {", ...indent(argumentLines(additions), unit), "}"].join("\n");
}
