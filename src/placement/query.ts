// The queries of `data "external"`, in which every value is a string. Numbers, booleans and lists are taken too, for use by hand.

import * as z from "zod/mini";
import type { ConnectionFlags } from "../providers/connection/resolve.ts";
import { parseEndpoint, parseFingerprint, splitValues } from "../providers/connection/values.ts";
import { splitList } from "../pve/cluster.ts";
import { UserError } from "../support/errors.ts";
import { listed, parseJson } from "../support/text.ts";
import { isSecretEntry } from "../terraform/secrets.ts";
import { isObject } from "../terraform/state.ts";
import type { Filters } from "./eligibility.ts";
import { guestSubject } from "./existing.ts";
import type { Search } from "./locate.ts";
import type { WantedGuest } from "./place.ts";

function fromJson(value: unknown): unknown {
  return typeof value === "string" ? parseJson(value) : value;
}

/** An optional key, converted and then checked. Terraform has no other way to say "unset" than null and "". */
function field<Value>(
  convert: (value: unknown) => unknown,
  schema: z.ZodMiniType<Value>,
): z.ZodMiniOptional<z.ZodMiniType<Value | undefined>> {
  const converted = z.transform((value) => (value === null || value === "" ? undefined : (convert(value) ?? null)));
  return z.optional(z.pipe(converted, z.optional(schema)));
}

const toText = (value: unknown): unknown => (typeof value === "number" ? String(value) : value);
const toList = (value: unknown): unknown =>
  typeof value === "string" && !value.trimStart().startsWith("[") ? splitList(value) : fromJson(value);

const text = field(toText, z.string("must be text"));
const flag = field(fromJson, z.boolean("must be true or false"));
const LIST = "must be a list, as jsonencode text or separated by commas";
const list = field(
  toList,
  z.array(z.string(LIST), LIST).check(z.minLength(1, "is an empty list; null means no limit")),
);
const MEMORY = "must be a number of MiB, 0 or more";
const memory = field(fromJson, z.number(MEMORY).check(z.gte(0, MEMORY)));
const SECONDS = "must be a number of seconds from 0 to 3600";
const seconds = field(fromJson, z.number(SECONDS).check(z.gte(0, SECONDS), z.lte(3600, SECONDS)));
const VMID = "must be a whole number from 100 to 999999999";
const vmid = field(fromJson, z.int(VMID).check(z.gte(100, VMID), z.lte(999_999_999, VMID)));

const connectionKeys = { endpoint: list, insecure: flag, ca_file: text, fingerprint: list };
const nodeKeys = { candidates: list, group: text, storage: list };

const nodesSchema = z.strictObject({ ...nodeKeys, min_free_memory_mb: memory, ...connectionKeys });
const placeSchema = z.strictObject({
  guests: z.optional(z.unknown()),
  ...nodesSchema.shape,
  wait_seconds: seconds,
  warnings_key: text,
});
const guestSchema = z.strictObject({ vmid, name: text, memory_mb: memory, ...nodeKeys, spread: text });
const locateSchema = z.strictObject({
  vmid,
  name: text,
  tag: text,
  template: flag,
  prefer_node: text,
  ...connectionKeys,
});

export interface Query<Question> {
  readonly connection: ConnectionFlags;
  readonly question: Question;
}

export function parseNodesQuery(input: string): Query<Filters> {
  const query = parseQuery(input, nodesSchema);
  return { connection: connectionOf(query), question: filtersOf(query) };
}

export interface PlaceQuery extends Query<WantedGuest[]> {
  readonly waitSeconds: number | undefined;
  /** The key of the result that holds the warnings. Terraform drops the standard error of a program that succeeds. */
  readonly warningsKey: string | undefined;
}

export function parsePlaceQuery(input: string): PlaceQuery {
  const query = parseQuery(input, placeSchema);
  const guests = fromJson(query.guests);
  if (!isObject(guests)) {
    throw new UserError(
      "guests must be a map of key to guest, as JSON text",
      "Write guests = jsonencode({ web = { vmid = 101 } }).",
    );
  }
  const question = Object.entries(guests).map(([key, value]) => {
    const guest = parseObject(value, guestSchema, guestSubject(key));
    if (guest.vmid === undefined && guest.name === undefined) {
      throw new UserError(
        `${guestSubject(key)} has neither a vmid nor a name`,
        "Give it the vmid that its resource has.",
      );
    }
    const { vmid, name, memory_mb: memoryMb, spread } = guest;
    return { key, vmid, name, memoryMb, spread, filters: filtersOf(query, guest) };
  });
  const { wait_seconds: waitSeconds, warnings_key: warningsKey } = query;
  if (warningsKey !== undefined && Object.hasOwn(guests, warningsKey))
    throw new UserError("warnings_key is also a key of guests", "Give one of them another name.");
  return { connection: connectionOf(query), question, waitSeconds, warningsKey };
}

export function parseLocateQuery(input: string): Query<Search> {
  const query = parseQuery(input, locateSchema);
  const { vmid, name, tag, template, prefer_node: preferNode } = query;
  if ((vmid ?? name ?? tag) === undefined) {
    throw new UserError("the query has no vmid, name or tag", "Give at least one of them.");
  }
  return { connection: connectionOf(query), question: { vmid, name, tag, template, preferNode } };
}

type NodesQuery = z.infer<typeof nodesSchema>;

function filtersOf(query: NodesQuery, guest: z.infer<typeof guestSchema> = {}): Filters {
  return {
    candidates: guest.candidates ?? query.candidates,
    group: guest.group ?? query.group,
    storage: guest.storage ?? query.storage,
    minFreeMemoryMb: query.min_free_memory_mb,
  };
}

function connectionOf({ endpoint, insecure, ca_file, fingerprint }: NodesQuery): ConnectionFlags {
  // Checked here so that a message names the key, and not the flag that it stands for.
  for (const found of splitValues(endpoint && { value: endpoint.join(), source: "endpoint" }))
    parseEndpoint(found, { keepsPath: true });
  for (const found of splitValues(fingerprint && { value: fingerprint.join(), source: "fingerprint" }))
    parseFingerprint(found);
  return { endpoint, insecure, caFile: ca_file, fingerprint };
}

function parseQuery<Schema extends z.ZodMiniObject>(input: string, schema: Schema): z.infer<Schema> {
  const query = input.trim() === "" ? {} : fromJson(input);
  if (!isObject(query)) {
    throw new UserError(
      "standard input is not a JSON object",
      `Run this from data "external", or pipe a query to it: echo '{}' | …`,
    );
  }
  const leak = Object.entries(query).find(([key, value]) => isSecretEntry(key, value));
  if (leak) throw secretIn(leak[0]);
  return parseObject(query, schema);
}

/** Messages name the key and never quote a value, which could be a misplaced secret. */
function parseObject<Schema extends z.ZodMiniObject>(value: unknown, schema: Schema, owner?: string): z.infer<Schema> {
  const result = z.safeParse(schema, value);
  if (result.success) return result.data;
  const { issues } = result.error;
  const named = (key: PropertyKey): string => (owner ? `${owner}.${String(key)}` : String(key));
  const unknown = issues.flatMap((issue) => (issue.code === "unrecognized_keys" ? issue.keys : []));
  const secret = unknown.find((key) => isSecretEntry(key, undefined));
  if (secret) throw secretIn(named(secret));
  const keys = `The keys are ${listed(Object.keys(schema.shape), 12)}.`;
  if (unknown.length > 0) throw new UserError(`unknown key ${listed(unknown.map(named))}`, keys);
  const [key] = issues[0]?.path ?? [];
  if (key === undefined) throw new UserError(`${owner} must be an object`, keys);
  throw new UserError(`${named(key)} ${issues[0]?.message}`, "Correct it in the query.");
}

function secretIn(key: string): UserError {
  return new UserError(
    `${key}: a query must hold no secret, because it is stored in state`,
    "Remove it. Credentials come from TFPX_API_TOKEN, the provider's variables or its block.",
  );
}
