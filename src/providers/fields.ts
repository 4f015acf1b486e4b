// The words in which a table of fields is written.
import type { Fields } from "../hcl/block.ts";
import type { Json } from "../terraform/state.ts";
import type { Block, Field, Table, ValueType } from "./schema.ts";
import { FLAG, listOf, NUMBER, TEXT } from "./values.ts";

export type More = Partial<Field>;

/** A field that is one key or option in PVE, and so maps both ways. */
function keyed(type: ValueType): (key: string, more?: More) => Field {
  return (key, more) => ({ type, key, ...more });
}

export const text = keyed(TEXT);
export const number = keyed(NUMBER);
export const integer = keyed({ ...NUMBER, accepts: /^\d{1,15}(\.0+)?$/ });
export const flag = keyed(FLAG);
export const list = keyed(listOf(";"));
export const words = keyed(listOf(" "));

/** A field that takes more than one key to read, or comes from elsewhere in the cluster. */
export function derived(read: Field["read"], more?: More): Field {
  return { type: TEXT, read, ...more };
}

/** An argument that only the provider knows. */
export function local(byDefault?: Json, more?: More): Field {
  return { type: TEXT, default: byDefault, ...more };
}

/** Fields that have the names of their keys. */
export function sameNamed(make: (key: string) => Field, names: string): Table {
  return Object.fromEntries(names.split(" ").map((name) => [name, make(name)]));
}

/** One block, which an import leaves out if it holds only defaults. */
export function block(fields: Table, more?: Partial<Block>): Block {
  return { fields, ...more };
}

/** A block for the options of one key, if the guest has that key. */
export function device(key: string, fields: Table, more?: Partial<Block>): Block {
  return { fields, key, keys: ({ config }) => (config.has(key) ? [key] : []), ...more };
}

/** A block for each key of a family such as `net`, or for each that a function finds. */
export function devices(keys: string | NonNullable<Block["keys"]>, fields: Table, more?: Partial<Block>): Block {
  if (typeof keys !== "string") return { fields, keys, ...more };
  return { fields, family: keys, keys: ({ config }) => config.numbered(keys), ...more };
}

export function isEmpty(body: Fields): boolean {
  return Object.keys(body).length === 0;
}
