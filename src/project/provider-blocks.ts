import { type Configuration, callsTo } from "../hcl/configuration/configuration.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import type { Module } from "../hcl/configuration/module.ts";
import { type Requirement, requirementsOf } from "../hcl/configuration/requirements.ts";
import { textOf } from "../hcl/source.ts";
import { pathOf } from "../hcl/syntax/walk.ts";
import { connectionArguments } from "../providers/connection/layers.ts";
import type { ProviderBlock } from "../providers/connection/names.ts";
import { providerFrom } from "../providers/registry.ts";
import type { Provider } from "../providers/schema.ts";
import type { Version } from "../providers/version.ts";
import { locationOf } from "../support/location.ts";
import type { ProviderReference } from "../terraform/state.ts";

/** A `provider` block of a Proxmox provider. */
export interface ConfiguredProvider {
  readonly provider: Provider;
  readonly instance: Instance;
  readonly alias: string | undefined;
}

export function configuredProviders({ instances }: Configuration): ConfiguredProvider[] {
  return [...instances.values()].flatMap((instance) => {
    if (instance.block.type !== "provider") return [];
    const [, localName, alias] = instance.name.split(".");
    const required = requirementsOf(instance.module.definition).find((each) => each.localName === localName);
    const provider = providerFrom(required?.source ?? `hashicorp/${localName}`, instance.body.attributes.keys());
    return provider ? [{ provider, instance, alias }] : [];
  });
}

/** A fork is known by the arguments of its provider block. */
export function providerRequiredBy(all: readonly ConfiguredProvider[], entry: Requirement): Provider | undefined {
  const named = providerFrom(entry.source);
  return named && (all.find(({ instance }) => instance.block.labels[0] === entry.localName)?.provider ?? named);
}

/** The block that state names for an instance. */
export function providerInState(
  all: readonly ConfiguredProvider[],
  provider: Provider,
  { module, alias, key }: ProviderReference,
): ConfiguredProvider | undefined {
  const moduleOf = ({ instance }: ConfiguredProvider): string =>
    callsTo(instance.module)
      .map(({ name }) => name)
      .join(".");
  return all.find(
    (each) =>
      each.provider === provider && each.alias === alias && each.instance.key === key && moduleOf(each) === module,
  );
}

/** The block that a resource uses, through `provider` and the `providers` of the calls above it. */
export function providerInConfiguration(
  all: readonly ConfiguredProvider[],
  resource: Instance,
): ConfiguredProvider | undefined {
  const chosen = resource.body.attributes.get("provider")?.value;
  let name = (chosen && pathOf(chosen)?.join(".")) ?? resource.block.labels[0]?.split("_")[0];
  for (let module: Module | undefined = resource.module; module; module = module.call?.module) {
    const found = all.find(({ instance }) => instance.module === module && instance.name === `provider.${name}`);
    if (found) return found;
    const passed = module.call?.body.attributes.get("providers")?.value;
    const entry = passed?.kind === "object" ? passed.entries.find(({ key }) => textOf(key) === name) : undefined;
    name = (entry && pathOf(entry.value)?.join(".")) ?? name;
  }
  return undefined;
}

/** A block's connection settings. It holds secrets. */
export function settingsOf(
  provider: Provider,
  version: Version,
  configured: ConfiguredProvider | undefined,
  directory: string,
): ProviderBlock {
  const settings: Record<string, ProviderBlock["arguments"][string]> = {};
  for (const name of connectionArguments(provider.name)) {
    const value = configured?.instance.argument(name);
    if (value?.kind === "unknown") settings[name] = { unknown: value.reason };
    else if (value?.kind === "string" || value?.kind === "bool") settings[name] = value.value;
  }
  return {
    provider: provider.name,
    location: configured ? locationOf(configured.instance.block) : directory,
    arguments: settings,
    insecureByDefault: provider.skipsVerificationByDefault(version),
  };
}
