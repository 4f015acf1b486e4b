// From "this entry should become that" to the changes of state that make it so.

import { isDeepStrictEqual } from "node:util";
import type { StateChange } from "../changes/change-set.ts";
import { maskValue } from "../changes/redact.ts";
import { parseAddress } from "../terraform/address.ts";
import { looksSecret } from "../terraform/secrets.ts";
import { type JsonObject, jsonObject, type StateInstance } from "../terraform/state.ts";
import type { StateDocument } from "../terraform/state-document.ts";

export interface EntryChange {
  readonly old: StateInstance;
  readonly address: string;
  readonly attributes: JsonObject;
  /** As state spells it. Given for a new entry, which has nothing of the old one's schema. */
  readonly provider?: string | undefined;
}

/** What an entry says about its object, whichever provider wrote it. */
const OUTLIVES_SCHEMA = ["status", "dependencies", "create_before_destroy"];

function holdsSecret({ sensitive }: StateInstance, name: string, ...values: JsonObject[string][]): boolean {
  return sensitive.includes(name) || !isDeepStrictEqual(maskValue(values, looksSecret(name)), values);
}

/** What state has beside the attributes, such as `private` and `dependencies`. */
export function envelopeOf(document: StateDocument, { address }: StateInstance): JsonObject {
  const entry = jsonObject.safeParse(document.instance(parseAddress(address))?.parse()).data;
  const { index_key: _key, attributes: _attributes, ...envelope } = entry ?? {};
  return envelope;
}

function wholeEntry(
  kind: "add-instance" | "remove-instance",
  { old, address, attributes, provider }: EntryChange,
  document: StateDocument,
): StateChange {
  const envelope = envelopeOf(document, old);
  const kept = Object.entries(envelope).filter(([name]) => OUTLIVES_SCHEMA.includes(name));
  const fresh = { schema_version: 0, sensitive_attributes: [], ...Object.fromEntries(kept) };
  const secrets = Object.entries(attributes).filter(([name, value]) => holdsSecret(old, name, value));
  const plain = Object.entries(attributes).filter(([name]) => !secrets.some(([secret]) => secret === name));
  return {
    kind,
    address,
    provider: provider ?? String(document.providerOf(parseAddress(old.address))),
    instance: { ...(provider ? fresh : envelope), attributes: Object.fromEntries(plain) },
    secrets: secrets.length > 0 ? Object.fromEntries(secrets) : undefined,
  };
}

/** Undefined unless the entry stays where it is, and no value that changes is a secret. */
function editsInPlace({ old, address, attributes, provider }: EntryChange): StateChange[] | undefined {
  if (provider || address !== old.address) return undefined;
  const changed = Object.entries(attributes).filter(([name, value]) => !isDeepStrictEqual(old.attributes[name], value));
  if (changed.some(([name, value]) => holdsSecret(old, name, value, old.attributes[name] ?? null))) return undefined;
  return changed.map(([name, value]) => ({
    kind: "set",
    address,
    path: [name],
    expected: old.attributes[name],
    value,
  }));
}

/** Every removal comes before the first addition, so entries may take one another's addresses. */
export function stateChangesFor(document: StateDocument, changes: readonly EntryChange[]): StateChange[] {
  const inPlace = changes.map(editsInPlace);
  const whole = changes.filter((_, index) => !inPlace[index]);
  return [
    ...inPlace.flatMap((edits) => edits ?? []),
    ...whole.map(({ old }) =>
      wholeEntry("remove-instance", { old, address: old.address, attributes: old.attributes }, document),
    ),
    ...whole.map((change) => wholeEntry("add-instance", change, document)),
  ];
}
