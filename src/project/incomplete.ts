// Entries of state that the next plan cannot start from, although their guests are as they should be.

import type { Instance } from "../hcl/configuration/instance.ts";
import { toPlain } from "../hcl/values.ts";
import type { Field, GuestType, Table } from "../providers/schema.ts";
import { isTooNew, tableFor } from "../providers/table.ts";
import type { Version } from "../providers/version.ts";
import { cure, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { listed } from "../support/text.ts";
import { valueAt } from "../terraform/attribute-path.ts";
import { isObject, type Json, type JsonObject } from "../terraform/state.ts";
import type { ManagedGuest } from "./guests.ts";
import type { Project } from "./project.ts";

interface Stored {
  readonly instance: Instance | undefined;
  readonly type: GuestType;
  readonly state: { readonly attributes: JsonObject };
}

/** The arguments that only creation reads, which the block sets and state lacks, as after the binary's own import. */
export function missingFromState({ instance, type, state }: Stored): string[] {
  return [...(instance?.arguments() ?? [])].flatMap(([path, value]) => {
    const isSet = value.kind === "unknown" || !!toPlain(value);
    const isBlock = path.endsWith("]");
    const isMissing = isSet && !isBlock && type.creationOnly.test(path) && !valueAt(state.attributes, path);
    return isMissing && !instance?.ignores(path) ? path : [];
  });
}

/** Whether state has a creation-only value that no refresh could have read from the guest. */
function recordsCreation(table: Table, values: Json | undefined, version: Version, isCreationOnly = false): boolean {
  if (Array.isArray(values)) return values.some((each) => recordsCreation(table, each, version, isCreationOnly));
  if (!isObject(values)) return false;
  return Object.entries(tableFor(table, version)).some(([name, entry]) => {
    const isOnly = entry.change ? entry.change === "create-only" : isCreationOnly;
    const value = values[name];
    if ("fields" in entry) return recordsCreation(entry.fields, value, version, isOnly);
    const isRead = !!entry.key || !!entry.setting || (!!entry.fromDrive && !entry.isFile);
    return isOnly && !isRead && !!value && !(Array.isArray(value) && value.length === 0);
  });
}

function isProvidersOwn(field: Field): boolean {
  return !field.key && !field.read && field.default !== undefined;
}

/**
 * What the binary's own import left out of an entry. Empty if state knows how the guest was made, since a difference
 * from the block is then the owner's edit.
 */
export function leftOutByImport(guest: Stored, version: Version): string[] {
  const { instance, type, state } = guest;
  if (!instance || recordsCreation(type.fields, state.attributes, version)) return [];
  const defaults = Object.entries(tableFor(type.fields, version)).flatMap(([name, entry]) => {
    if ("fields" in entry || !isProvidersOwn(entry) || isTooNew(entry, version)) return [];
    return state.attributes[name] === null && !instance.ignores(name) ? name : [];
  });
  return [...new Set([...missingFromState(guest), ...defaults])];
}

/** The attributes that were plain values when state was written, and are blocks in this version of the provider. */
export function unreadableAttributes({ type, state }: Stored, version: Version): string[] {
  return Object.entries(tableFor(type.fields, version)).flatMap(([name, entry]) =>
    "fields" in entry && !isTooNew(entry, version) && !/^(object|undefined)$/.test(typeof state.attributes[name])
      ? name
      : [],
  );
}

export function explainUnreadable(project: Pick<Project, "versionOf">, guest: ManagedGuest): Diagnostic | undefined {
  const { version, text } = project.versionOf(guest.provider);
  const names = unreadableAttributes(guest, version);
  if (names.length === 0) return undefined;
  const message = `an older provider wrote its state, whose ${listed(names)} ${guest.provider.name}/proxmox ${text} cannot read, so every plan fails`;
  const advice = guest.instance
    ? cure`Run ${tfpx("relink")}, which writes the entry anew from its block.`
    : cure`Put its block back, and run ${tfpx("relink")}. You can remove the block after that.`;
  return problem("state-unreadable", guest.address, message, advice);
}
