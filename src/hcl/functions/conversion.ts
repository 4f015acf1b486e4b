import { convert } from "../convert.ts";
import { nonsensitive, sensitive } from "../sensitivity.ts";
import { ANY, type Type } from "../types.ts";
import { type Builtin, type Family, fixed, known } from "./builtin.ts";

function converting(type: Type): Builtin {
  return fixed((value) => known(convert(value, type)));
}

export const conversionFunctions: Family = {
  tobool: converting({ kind: "bool" }),
  tolist: converting({ kind: "list", element: ANY }),
  tomap: converting({ kind: "map", element: ANY }),
  tonumber: converting({ kind: "number" }),
  toset: converting({ kind: "set", element: ANY }),
  tostring: converting({ kind: "string" }),
  sensitive: fixed(sensitive),
  nonsensitive: fixed(nonsensitive),
};
