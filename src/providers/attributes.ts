import * as z from "zod/mini";
import type { Json } from "../terraform/state.ts";

/** Providers write an unset string as null, as "", or not at all. */
export const optionalText = z.pipe(
  z.catch(z.string(), ""),
  z.transform((text) => text || undefined),
);

/** A nested block, which state holds as a list. */
export function blocks<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
): z.ZodMiniCatch<z.ZodMiniArray<z.ZodMiniObject<Shape>>> {
  return z.catch(z.array(z.object(shape)), []);
}

export function lowerCased(texts: readonly (string | undefined)[]): string[] {
  return texts.flatMap((text) => (text ? [text.toLowerCase()] : []));
}

/** The ids of the files named anywhere in a value, such as `local:snippets/user.yaml`. */
export function volumesIn(value: Json | undefined): string[] {
  if (typeof value === "string")
    return value.match(/(?<=^|[=,])[\w.-]+:(?:snippets|iso|vztmpl|import)\/[^,\n]+/g) ?? [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(volumesIn) : [];
}
