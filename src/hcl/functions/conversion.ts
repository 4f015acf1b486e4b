import { convert } from "../convert.ts";
import { ANY, type Type } from "../types.ts";
import { type Builtin, type Family, fixed, known } from "./builtin.ts";

function converting(type: Type): Builtin {
  return fixed((value) => known(convert(value, type)));
}

const unchanged = fixed((value) => value);

export const conversionFunctions: Family = {
  tobool: converting({ kind: "bool" }),
  tolist: converting({ kind: "list", element: ANY }),
  tomap: converting({ kind: "map", element: ANY }),
  tonumber: converting({ kind: "number" }),
  toset: converting({ kind: "set", element: ANY }),
  tostring: converting({ kind: "string" }),
  // Sensitivity is not tracked: every value is treated as if it might be a secret.
  sensitive: unchanged,
  nonsensitive: unchanged,
};
