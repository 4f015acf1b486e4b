// The entries of `required_providers` that name the old provider.
import { terraformBlocks } from "../../hcl/configuration/requirements.ts";
import { quote } from "../../hcl/edit/render.ts";
import { insertEntry, replace } from "../../hcl/edit/structure.ts";
import type { SpanEdit } from "../../hcl/source.ts";
import type { Attribute, Expression } from "../../hcl/syntax/ast.ts";
import { constantOf } from "../../hcl/syntax/walk.ts";
import type { Conversion } from "../../providers/conversion/schema.ts";
import type { ModuleText } from "./modules.ts";

export interface Requirement {
  readonly entry: Attribute;
  readonly source: Expression;
  readonly version: Expression | undefined;
  /** It names the new provider already. */
  readonly isNew: boolean;
}

/** Those for either provider. Any other namespace with the same type is taken for a fork of the old one. */
export function requirementsIn({ definition }: ModuleText, { to }: Conversion): Requirement[] {
  const entries = terraformBlocks(definition, "required_providers").flatMap(({ body }) => [
    ...body.attributes.values(),
  ]);
  return entries.flatMap((entry) => {
    const field = (name: string): Expression | undefined =>
      entry.value.kind === "object"
        ? entry.value.entries.find(({ key }) => constantOf(key) === name)?.value
        : undefined;
    const source = field("source");
    const steps = String(constantOf(source)).toLowerCase().split("/").slice(-2);
    if (!source || steps[1] !== to.importer.source.split("/")[1]) return [];
    return { entry, source, version: field("version"), isNew: steps.join("/") === to.importer.source };
  });
}

/** A module that left the version to its caller still does. */
export function requirementEdits(
  { entry, source, version }: Requirement,
  { to }: Conversion,
  constraint: string,
  isRoot: boolean,
): SpanEdit[] {
  const added = isRoot && entry.value.kind === "object" ? insertEntry(entry.value, "version", quote(constraint)) : [];
  return [replace(source, quote(to.importer.source)), ...(version ? [replace(version, quote(constraint))] : added)];
}
