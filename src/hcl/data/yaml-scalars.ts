import { asNumber } from "../convert.ts";
import { bool, NULL, string, unknown, type Value } from "../values.ts";

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NOTHING = /^(|~|null|Null|NULL)$/;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const OTHER_BASE = /^(0o[0-7]+|0x[\da-fA-F]+)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const TIMESTAMP = /^(\d{4}-\d\d?-\d\d?)(?:([Tt]| +)(\d\d?:\d\d?:\d\d?)(?:[.,]\d+)?(Z|[-+]\d\d:\d\d)?)?$/;

/** The value of an unquoted scalar in Terraform, whose rules are a mixture of YAML 1.1 and 1.2. */
export function resolveScalar(source: string): Value {
  if (NOTHING.test(source)) return NULL;
  if (TRUE.test(source) || FALSE.test(source)) return bool(TRUE.test(source));
  if (DECIMAL.test(source)) return asNumber(string(source));
  if (OTHER_BASE.test(source)) return asNumber(string(BigInt(source).toString()));
  if (NOT_FINITE.test(source)) return unknown("unsupported", "a YAML number is not finite", [string(source)]);
  return string(timestamp(source) ?? source.normalize());
}

/** Dates become RFC 3339 strings. */
function timestamp(source: string): string | undefined {
  const [, date, separator = " ", time = "0:0:0", zone] = TIMESTAMP.exec(source) ?? [];
  if (!date || separator.startsWith(" ") === (zone !== undefined)) return undefined;
  const local = `${date}T${time}`.replace(/\d+/g, (field) => field.padStart(2, "0"));
  const exists = new Date(`${local}Z`).toJSON()?.startsWith(local);
  return exists ? local + (zone ?? "Z").replace(/[-+]00:00/, "Z") : undefined;
}
