import type { Fields } from "../../hcl/block.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { asAttributes as forVersion } from "../import.ts";
import type { Table } from "../schema.ts";
import type { Version } from "../version.ts";

export { Blocks, type Fields } from "../../hcl/block.ts";
export type Defaults = readonly [Table, Version];

export function asAttributes(body: Fields, defaults: Defaults): JsonObject {
  return forVersion(body, ...defaults);
}
