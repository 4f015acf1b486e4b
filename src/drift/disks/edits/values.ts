import type { Instance } from "../../../hcl/configuration/instance.ts";
import { placesOn } from "../../../hcl/origins.ts";
import { operandsOf } from "../../../hcl/syntax/walk.ts";
import type { Plain } from "../../../hcl/values.ts";
import type { Field } from "../../../providers/disks/form.ts";
import { fill, overwrite } from "../../../rewrite/place-edits.ts";
import { rank } from "../../../rewrite/ranking.ts";
import { placeOf } from "../../../rewrite/users.ts";
import { formatPath } from "../../../terraform/attribute-path.ts";
import { withinTemplate } from "./elements.ts";
import { blocksAlong, evaluateWhereWritten } from "./trace.ts";
import { type CandidateEdit, type Target, wayAt } from "./wish.ts";

/** A number stays a number and a text a text, so that a typed variable or a CSV file still takes it. */
export function inStyleOf(old: Plain | undefined, value: Plain): Plain {
  if (typeof old === "string" && typeof value !== "object")
    return /^\d+$/.test(old) ? String(value).replace(/G$/, "") : String(value);
  return typeof old === "number" && /^\d+G?$/.test(String(value)) ? Number.parseInt(String(value), 10) : value;
}

/** The ways that tracing a value does not find: an argument that is not written, and the number in `"${size}G"`. */
export function waysToSet(
  { slot: { configured } }: Target,
  instance: Instance,
  field: Field,
  value: Plain,
): CandidateEdit[] {
  if (!configured) return [];
  const blocks = blocksAlong(instance, configured.path);
  const old = instance.arguments().get(`${formatPath(configured.path)}.${field.name}`);
  const body = blocks.at(-1)?.body;
  if (!old && body && !field.name.includes("."))
    return wayAt(body, fill({ kind: "unset-key", container: body, key: field.name }, value));
  const template = placesOn(old?.trail).at(-1);
  if (template?.kind !== "template") return [];
  const [[hole], inner] = [operandsOf(template), withinTemplate(template, value)];
  if (!hole || inner === undefined) return [];
  const filling = evaluateWhereWritten(hole, instance, blocks);
  const wanted = filling.kind === "string" ? String(inner) : inner;
  const { source, overrides } = rank(instance, filling, undefined);
  return [...overrides, ...(source ? [source] : [])].flatMap((spot) =>
    wayAt(placeOf(spot), spot.kind === "unset-key" ? fill(spot, wanted) : overwrite(spot, wanted)),
  );
}
