import {
  type Alias,
  isAlias,
  isMap,
  isScalar,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { asString } from "../convert.ts";
import { asFallback, type Datum } from "../origins.ts";
import { list, map, NULL, string, type Value } from "../values.ts";
import { checkDepth, DecodeError, type Document, decoder, traced } from "./document.ts";
import { resolveScalar } from "./yaml-scalars.ts";

/** Aliases can multiply a small file without end. */
const MOST_VALUES = 2_000_000;
const STANDARD_TAG = "tag:yaml.org,2002:";
/** Terraform's parser rejects these characters or takes them for line breaks, and ours does not. */
const DISPUTED = /(?![\t\n]|\r\n)[\p{Cc}\u2028\u2029]/u;

/** A datum with what an edit needs to know of its surroundings. */
export interface YamlDatum extends Datum {
  /** A collection in brackets or braces. */
  readonly isFlow: boolean;
  readonly isTagged: boolean;
  readonly last?: LastEntry | undefined;
  /** The keys that are written in a map, as opposed to merged into it. */
  readonly keys?: ReadonlySet<string> | undefined;
}

interface LastEntry {
  readonly start: number;
  readonly end: number;
  /** These two describe the value that it ends with. */
  readonly isBlockScalar: boolean;
  readonly isEmpty: boolean;
}

export function isYaml(datum: Datum): datum is YamlDatum {
  return datum.format === "yaml";
}

type Path = Datum["path"];

class Reader {
  private readonly anchors = new Map<string, { value: Value; size: number }>();
  private size = 0;

  constructor(private readonly document: Document) {}

  read(node: ParsedNode, path: Path): Value {
    checkDepth(path.length, node.range[0]);
    if (isAlias(node)) return this.alias(node, path);
    const before = this.size++;
    if (node.anchor) this.anchors.delete(node.anchor);
    let value: Value;
    if (isScalar(node)) value = this.scalar(node, path);
    else value = isMap(node) ? this.mapping(node, path) : this.sequence(node, path);
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - before });
    return value;
  }

  private datum(node: ParsedNode, shape: Datum["shape"], path: Path): YamlDatum {
    const { file } = this.document;
    const [start, end] = [node.range[0], lastLeaf(node).range[1]];
    const isFlow = "flow" in node && Boolean(node.flow);
    return { kind: "datum", format: "yaml", shape, path, file, start, end, isFlow, isTagged: Boolean(node.tag) };
  }

  private scalar(node: Scalar.Parsed, path: Path): Value {
    const { text } = this.document.file;
    const value = scalarValue(node);
    // The parser supplies a final line break that the file lacks, and Terraform's does not.
    const isCutShort = isBlockScalar(node) && node.range[1] === text.length && !/\n *$/.test(text);
    const read = isCutShort && value.kind === "string" ? string(value.value.replace(/\n$/, "")) : value;
    return traced(this.document, read, this.datum(node, "scalar", path));
  }

  private alias(node: Alias.Parsed, path: Path): Value {
    const anchor = this.anchors.get(node.source);
    if (!anchor) throw new DecodeError("error", "a YAML alias has no complete anchor before it", node.range[0]);
    this.size += anchor.size;
    if (this.size > MOST_VALUES) {
      throw new DecodeError("unsupported", `YAML aliases expand to more than ${MOST_VALUES} values`, node.range[0]);
    }
    return traced(this.document, anchor.value, this.datum(node, "alias", path));
  }

  private sequence(node: YAMLSeq.Parsed, path: Path): Value {
    checkTag(node, "seq");
    const items = node.items.map((item, index) => this.read(item, [...path, index]));
    const item = node.items.at(-1);
    const datum: YamlDatum = { ...this.datum(node, "list", path), last: item && extent(item, item) };
    return traced(this.document, list(items), datum);
  }

  /** Unlike the standard, whatever comes later wins: a repeated key, and also a merge. */
  private mapping(node: YAMLMap.Parsed, path: Path): Value {
    checkTag(node, "map");
    const pair = node.items.at(-1);
    const keys = new Set<string>();
    const last = pair && extent(pair.key, pair.value ?? pair.key);
    const container: YamlDatum = { ...this.datum(node, "map", path), last, keys };
    const entries = new Map<string, Value>();
    for (const { key: keyNode, value: valueNode } of node.items) {
      const name = keyOf(keyNode);
      const value = valueNode ? this.read(valueNode, [...path, name]) : NULL;
      if (name !== "<<" || keyNode.tag) {
        keys.add(name);
        entries.set(name, value);
        continue;
      }
      for (const merged of value.kind === "list" ? value.items : [value]) {
        if (merged.kind !== "map") throw new DecodeError("error", "only maps can be merged in YAML", keyNode.range[0]);
        for (const [key, item] of merged.entries) {
          entries.set(key, asFallback(item, this.document.isFile ? [{ kind: "unset-key", container, key }] : []));
        }
      }
    }
    return traced(this.document, map(entries), container);
  }
}

/** The range of a block collection takes in the comments after it, so its true end is that of its last value. */
function lastLeaf(node: ParsedNode): ParsedNode {
  if (isScalar(node) || isAlias(node) || node.flow) return node;
  const last = isMap(node) ? (node.items.at(-1)?.value ?? node.items.at(-1)?.key) : node.items.at(-1);
  return last ? lastLeaf(last) : node;
}

function isBlockScalar(node: ParsedNode): boolean {
  return isScalar(node) && Boolean(node.type?.startsWith("BLOCK"));
}

function extent(first: ParsedNode, last: ParsedNode): LastEntry {
  const leaf = lastLeaf(last);
  return {
    start: first.range[0],
    end: leaf.range[1],
    isBlockScalar: isBlockScalar(leaf),
    isEmpty: leaf.range[0] === leaf.range[1],
  };
}

function checkTag(node: ParsedNode, allowed: string): void {
  if (!node.tag || node.tag === STANDARD_TAG + allowed) return;
  const cause = node.tag.startsWith(STANDARD_TAG) || node.tag === "!" ? "unsupported" : "error";
  throw new DecodeError(cause, "a YAML tag is not supported", node.range[0]);
}

function scalarValue(node: Scalar.Parsed): Value {
  if (node.tag === `${STANDARD_TAG}str`) return string(node.source.normalize());
  const value = node.type === "PLAIN" ? resolveScalar(node.source) : string(node.source.normalize());
  if (value.kind !== "number") checkTag(node, value.kind);
  else if (node.tag !== `${STANDARD_TAG}float`) checkTag(node, "int");
  return value;
}

function keyOf(node: ParsedNode): string {
  const key = asString(isScalar(node) ? scalarValue(node) : NULL);
  if (key.kind === "string") return key.value;
  throw new DecodeError(key.cause, "a YAML key is not a string", node.range[0]);
}

function decode(document: Document): Value {
  const { text } = document.file;
  const disputed = text.search(DISPUTED);
  if (disputed >= 0) throw new DecodeError("unsupported", "the YAML has a control character or a lone CR", disputed);
  const options = { schema: "failsafe", uniqueKeys: false, merge: false, prettyErrors: false } as const;
  const { contents, errors } = parseDocument(text, { ...options, resolveKnownTags: false });
  const [error] = errors;
  if (error?.code === "MULTIPLE_DOCS") throw new DecodeError("error", "the YAML has several documents", error.pos[0]);
  // The two parsers differ in what they let pass, so this is not known to be an error in Terraform.
  if (error) throw new DecodeError("unsupported", `the text is not valid YAML (${describe(error.code)})`, error.pos[0]);
  if (!contents) throw new DecodeError("error", "the YAML is empty", 0);
  return new Reader(document).read(contents, []);
}

/** The parser's own messages may quote the text. */
function describe(code: string): string {
  return code === "RESOURCE_EXHAUSTION" ? "nested too deeply" : code.toLowerCase().replaceAll("_", " ");
}

/** `yamldecode`. */
export const decodeYaml = decoder(decode);
