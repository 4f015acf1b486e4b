import { visit } from "jsonc-parser";
import { asNumber } from "../convert.ts";
import type { Datum } from "../origins.ts";
import { bool, list, map, NULL, string, type Value } from "../values.ts";
import { checkDepth, DecodeError, type Document, decoder, traced } from "./document.ts";

interface Open {
  readonly start: number;
  readonly items: Value[];
  readonly keys: string[];
}

function scalar(value: unknown, source: string): Value {
  if (typeof value === "string") return string(value.normalize());
  if (typeof value === "number") return asNumber(string(source));
  return typeof value === "boolean" ? bool(value) : NULL;
}

function objectOf({ start, keys, items }: Open): Value {
  const entries = new Map<string, Value>();
  items.forEach((item, index) => {
    const key = keys[index] ?? "";
    const earlier = entries.get(key);
    // The last one wins if both have one type; otherwise it depends on Terraform's version.
    if (earlier && (earlier.kind !== item.kind || item.kind === "list" || item.kind === "map")) {
      throw new DecodeError("unsupported", "a JSON object has the same key twice", start);
    }
    entries.set(key, item);
  });
  return map(entries);
}

function decode(document: Document): Value {
  const { file } = document;
  if (file.text.startsWith("\ufeff")) {
    throw new DecodeError("error", "the JSON starts with a byte order mark, which Terraform rejects", 0);
  }
  const top: Open = { start: 0, items: [], keys: [] };
  const stack: Open[] = [];
  function add(value: Value, shape: Datum["shape"], start: number, end: number): void {
    const path = stack.map(({ keys, items }) => keys.at(-1) ?? items.length);
    const datum: Datum = { kind: "datum", format: "json", shape, path, file, start, end };
    (stack.at(-1) ?? top).items.push(traced(document, value, datum));
  }
  const open = (start: number): undefined => void checkDepth(stack.push({ start, items: [], keys: [] }), start);
  const close = (shape: "list" | "map") => (offset: number) => {
    const closed = stack.pop() ?? top;
    add(shape === "map" ? objectOf(closed) : list(closed.items), shape, closed.start, offset + 1);
  };
  visit(
    file.text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close("map"),
      onArrayEnd: close("list"),
      onObjectProperty: (key) => void stack.at(-1)?.keys.push(key.normalize()),
      onLiteralValue: (value, start, length) => {
        add(scalar(value, file.text.slice(start, start + length)), "scalar", start, start + length);
      },
      onError: (_, offset) => {
        throw new DecodeError("error", "the text is not valid JSON", offset);
      },
    },
    { disallowComments: true },
  );
  return top.items[0] ?? NULL;
}

/** `jsondecode`. */
export const decodeJson = decoder(decode);
