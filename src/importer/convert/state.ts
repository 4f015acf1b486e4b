// Gives the guests to the new provider: each entry of state is replaced by one that the new provider has planned as unchanged.
import { join } from "node:path";
import type { StateChange } from "../../changes/change-set.ts";
import { attributesOf } from "../../hcl/block.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { overlay } from "../../hcl/files.ts";
import type { Match } from "../../project/absent.ts";
import { Project } from "../../project/project.ts";
import { providerInConfiguration } from "../../project/provider-blocks.ts";
import { withStoredValues } from "../../project/stored-values.ts";
import type { Conversion } from "../../providers/conversion/schema.ts";
import { guestTypeOf } from "../../providers/registry.ts";
import type { GuestType } from "../../providers/schema.ts";
import { remember } from "../../support/collections.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { formatAddress, parseAddress } from "../../terraform/address.ts";
import type { JsonObject, State, StateInstance } from "../../terraform/state.ts";
import type { StateDocument } from "../../terraform/state-document.ts";
import { type EntryChange, stateChangesFor } from "../entry-changes.ts";
import { LOCK_FILE, pluginOf, referenceInState } from "../installed.ts";
import { rebuildEntries } from "../rebuild.ts";
import { type FoundGuest, notConverted } from "./guests.ts";
import type { Installation } from "./install.ts";
import type { ConvertedText } from "./text.ts";

export interface Handover {
  readonly state: readonly StateChange[];
  readonly converted: readonly { readonly from: string; readonly to: string; readonly vmid: number | undefined }[];
  readonly diagnostics: readonly Diagnostic[];
}

export interface HandoverRequest {
  readonly project: Project;
  readonly conversion: Conversion;
  readonly text: ConvertedText;
  readonly guests: readonly FoundGuest[];
  readonly document: StateDocument;
  readonly installation: Installation | undefined;
}

function renamed(entry: StateInstance, { types }: Conversion): StateInstance {
  const type = types.get(entry.type)?.type ?? entry.type;
  return { ...entry, type, address: formatAddress({ ...entry, type }) };
}

/** Entries that have no block, or whose type has no conversion, would be left without a provider. */
export function strandedEntries(project: Project, conversion: Conversion): Diagnostic[] {
  return (project.state?.instances ?? []).flatMap(({ mode, type, address }) => {
    if (mode !== "managed" || !conversion.isOwnType(type)) return [];
    const block = project.configuration.instances.get(address)?.block;
    if (block && conversion.types.get(type)?.isMadeAnew) {
      const message = `it exists already, and ${conversion.to.name} could take its place only by changing the guests that use it`;
      return problem("not-convertible", address, message, conversion.adviceFor(type), block);
    }
    if (project.configuration.instances.has(address)) return [];
    const advice =
      "Apply first, so that state and the configuration agree. If it is there under other variables, pass those.";
    return problem(
      "not-convertible",
      address,
      "it is in state, but not in the configuration under this address",
      advice,
    );
  });
}

/** The converted root module, with what its first plan will read put into its state. */
function convertedProject({ project, conversion, text, guests, installation }: HandoverRequest): {
  project: Project;
  lookups: Map<string, JsonObject>;
} {
  const lockPath = join(project.options.directory, LOCK_FILE);
  const lock = installation && { path: lockPath, text: installation.lockFile };
  const files = overlay(project.files, new Map([...text.texts, [lockPath, lock]]));
  const options = { ...project.options, env: installation?.env ?? project.options.env };
  const found = new Map(guests.map((each) => [each.managed.address, each]));
  const instances = (project.state?.instances ?? []).map((old) => {
    const [entry, guest] = [renamed(old, conversion), found.get(old.address)?.guest];
    if (entry.type === old.type) return old;
    const provider = { ...old.provider, source: conversion.to.importer.source, text: "" };
    return { ...entry, provider, attributes: (guest && guestTypeOf(entry.type)?.identity(guest)) ?? {} };
  });
  const state = { ...project.state, instances } as State;
  const clusters = new Map(guests.map(({ managed, cluster }) => [managed.state.module, cluster]));
  const [lookups, read] = [new Map<string, JsonObject>(), new Map<object, Map<string, JsonObject>>()];
  for (const { definition, prefix } of new Project(options, state, files).configuration.modules) {
    const cluster = clusters.get(prefix.slice(0, -1));
    for (const lookup of (cluster && text.modules.get(definition.directory)?.lookups.values()) ?? []) {
      const ofCluster = remember(read, cluster as object, () => new Map());
      lookups.set(
        prefix + lookup.address,
        remember(ofCluster, lookup.type, () => lookup.read([...(cluster?.guests.values() ?? [])])),
      );
    }
  }
  const listed = [...lookups].map(([address, attributes]) => ({
    ...(instances[0] as StateInstance),
    ...parseAddress(address),
    module: "",
    address,
    attributes,
  }));
  return { project: new Project(options, { ...state, instances: [...instances, ...listed] }, files), lookups };
}

function wouldChange(diagnostic: Diagnostic, { to }: Conversion, at: Instance | undefined): Diagnostic {
  if (!/^would-(update|replace)$/.test(diagnostic.code)) return notConverted(diagnostic);
  const message = `not converted: under ${to.name}, ${diagnostic.message.replace(/^.*?(?=the plan would)/, "")}`;
  const advice = [
    cure`If the guest was changed on the cluster, adopt that with ${tfpx("sync")}.`,
    "Apply what is still to be applied, and write into the block what it leaves to the template. Then convert again.",
  ];
  return problem("convert-would-change", diagnostic.address, message, advice, at?.block);
}

export async function planHandover(request: HandoverRequest): Promise<Handover> {
  const { conversion, guests, document, text, project: before } = request;
  const { project, lookups } = convertedProject(request);
  const olds = (before.state?.instances ?? []).filter(
    ({ mode, type }) => mode === "managed" && conversion.types.has(type),
  );
  const oldAddresses = new Map(olds.map((old) => [renamed(old, conversion).address, old.address]));
  const pairs = guests.flatMap(({ managed, guest, client, cluster }) => {
    const { address, type } = renamed(managed.state, conversion);
    const instance = project.configuration.instances.get(address);
    const own = {
      provider: conversion.to,
      type: guestTypeOf(type) as GuestType,
      kind: guest.type,
      vmid: guest.vmid,
      isTemplate: guest.template,
      importBlock: undefined,
    };
    return instance ? { old: managed.state, match: { ...own, instance, guest, client, cluster } as Match } : [];
  });
  const {
    rebuilt,
    files,
    intents,
    diagnostics: found,
  } = await rebuildEntries(project, pairs, { rerun: tfpx("convert", "--to", conversion.to.name) });
  const diagnostics = found.map((each) => {
    const address = oldAddresses.get(each.address ?? "") ?? each.address;
    return wouldChange({ ...each, address }, conversion, before.instanceOf(address ?? ""));
  });
  for (const { address, value } of files.length > 0 ? intents : []) {
    if (value === undefined) continue;
    const advice = cure`Run ${tfpx("sync-nodes")}, and convert again.`;
    diagnostics.push(
      problem(
        "convert-would-change",
        oldAddresses.get(address),
        "not converted: it is not on the node that its block names",
        advice,
      ),
    );
  }

  // What is no guest needs only its id in state, since a refresh reads the rest.
  const plugin = pluginOf(project, conversion.to);
  const providerOf = (instance: Instance): string =>
    referenceInState(plugin, providerInConfiguration(project.providers, instance));
  const [changes, added] = [[...rebuilt] as EntryChange[], [] as StateChange[]];
  const byAddress = new Map(olds.map((old) => [old.address, old]));
  const converted = new Set(guests.map(({ guest }) => guest.vmid));
  for (const instance of withStoredValues(project).instances.values()) {
    const { address, resourceType, module, name } = instance;
    const old = byAddress.get(oldAddresses.get(address) ?? "");
    const read = lookups.get(address);
    const isCompanion = text.modules.get(module.definition.directory)?.companions.has(name);
    if (guestTypeOf(resourceType) || !(old || isCompanion || read)) continue;
    const written = read ?? attributesOf(instance, null);
    const identity = read ? {} : conversion.identityOf(resourceType, written);
    const attributes = { ...(read ? {} : written), ...identity };
    if (identity && old) changes.push({ old, address, attributes, provider: providerOf(instance) });
    else if (identity && !read && converted.size > 0)
      added.push({
        kind: "add-instance",
        address,
        provider: providerOf(instance),
        instance: { schema_version: 0, attributes, sensitive_attributes: [] },
      });
  }
  const handed = new Set(changes.map(({ old }) => old.address));
  if (!diagnostics.some(({ severity }) => severity === "problem")) {
    for (const { address } of olds.filter((old) => !handed.has(old.address)))
      diagnostics.push(
        problem(
          "not-convertible",
          address,
          "tfpx cannot work out its converted block",
          "Pass the variables that `plan` gets, and convert again.",
        ),
      );
  }
  const vmids = new Map(guests.map(({ managed, guest }) => [managed.address, guest.vmid]));
  return {
    state: [...stateChangesFor(document, changes), ...added].map((change) =>
      change.kind === "add-instance" ? { ...change, matchedBy: "id" } : change,
    ),
    converted: changes.map(({ old, address }) => ({ from: old.address, to: address, vmid: vmids.get(old.address) })),
    diagnostics,
  };
}
