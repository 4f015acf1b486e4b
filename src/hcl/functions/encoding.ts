import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { COST, spend } from "../budget.ts";
import { asString } from "../convert.ts";
import { decodeCsv } from "../data/csv.ts";
import { decodeJson } from "../data/json.ts";
import { decodeYaml } from "../data/yaml.ts";
import { type StringValue, sortedEntries, string, type Value } from "../values.ts";
import { type Builtin, type Family, fixed, known, reject, text, transforming } from "./builtin.ts";

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

function hex(character: string, width: number): string {
  return character.charCodeAt(0).toString(16).padStart(width, "0");
}

export function encodeJson(value: Value): string {
  const json = jsonOf(value);
  spend(COST.expression + json.length * COST.character);
  return json;
}

function jsonOf(value: Value): string {
  if (value.kind === "null") return "null";
  if (value.kind === "list") return `[${value.items.map(encodeJson).join(",")}]`;
  if (value.kind === "map") {
    const members = sortedEntries(value).map(([key, item]) => `${encodeJson(string(key))}:${encodeJson(item)}`);
    return `{${members.join(",")}}`;
  }
  if (value.kind !== "string") return text(value);
  return JSON.stringify(text(value)).replace(/[<>&\u2028\u2029]/g, (character) => `\\u${hex(character, 4)}`);
}

function base64decode(encoded: string): string {
  const digits = encoded.replace(/[\r\n]/g, "");
  const bytes = Buffer.from(digits, "base64");
  const isValid = BASE64.test(digits) && digits.length % 4 === 0 && isUtf8(bytes);
  return isValid ? bytes.toString() : reject("base64decode needs UTF-8 text in base 64");
}

function urlencode(source: string): string {
  spend(source.length * COST.scannedCharacter);
  const encoded = encodeURIComponent(Buffer.from(source).toString());
  return encoded.replace(/[!'()*]/g, (character) => `%${hex(character, 2).toUpperCase()}`).replaceAll("%20", "+");
}

function decoding(decode: (source: StringValue) => Value): Builtin {
  return fixed((source) => known(decode(known(asString(source)))));
}

function digest(algorithm: string, encoding: "hex" | "base64"): (source: string) => string {
  return (source) => createHash(algorithm).update(source).digest(encoding);
}

/** Each of these has a twin whose name starts with `file`. */
export const DIGESTS = Object.entries({
  md5: digest("md5", "hex"),
  sha1: digest("sha1", "hex"),
  sha256: digest("sha256", "hex"),
  sha512: digest("sha512", "hex"),
  base64sha256: digest("sha256", "base64"),
  base64sha512: digest("sha512", "base64"),
});

export function base64encode(source: string): string {
  return Buffer.from(source).toString("base64");
}

export const encodingFunctions: Family = {
  ...Object.fromEntries(DIGESTS.map(([name, hash]) => [name, transforming(hash)])),
  base64decode: transforming(base64decode),
  base64encode: transforming(base64encode),
  csvdecode: decoding(decodeCsv),
  jsondecode: decoding(decodeJson),
  jsonencode: fixed((value) => string(encodeJson(value))),
  urlencode: transforming(urlencode),
  yamldecode: decoding(decodeYaml),
};
