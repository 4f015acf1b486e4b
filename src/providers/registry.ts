import type { AttachedType } from "./attached.ts";
import { bpg } from "./bpg/index.ts";
import { CONNECTIONS } from "./connection/layers.ts";
import type { GuestType, HaType, Provider } from "./schema.ts";
import { telmate } from "./telmate/index.ts";

const providers: Provider[] = [bpg, telmate];
export const PROVIDERS: readonly Provider[] = providers;

/** Adds a provider that does not come with tfpx. */
export function register(provider: Provider): void {
  providers.push(provider);
  CONNECTIONS.set(provider.name, provider.connection);
}

/** The provider that has a guest, file or disk resource of this type. */
export function providerOf(type: string): Provider | undefined {
  return PROVIDERS.find(
    ({ guestTypes, fileTypes, idHolders }) => guestTypes.has(type) || fileTypes.has(type) || idHolders.has(type),
  );
}

export function guestTypeOf(type: string): GuestType | undefined {
  return providerOf(type)?.guestTypes.get(type);
}

export function haTypeOf(type: string): HaType | undefined {
  return PROVIDERS.map(({ haTypes }) => haTypes.get(type)).find(Boolean);
}

export function attachedTypeOf(name: string): { provider: Provider; type: AttachedType } | undefined {
  const provider = PROVIDERS.find(({ attachedTypes }) => attachedTypes?.has(name));
  const type = provider?.attachedTypes?.get(name);
  return provider && type && { provider, type };
}

/** @param name That of a data source starts with `data.`. */
export function nodeTypeOf(name: string): { provider: Provider; nodeArgument: string } | undefined {
  const provider = PROVIDERS.find(({ nodeTypes }) => nodeTypes?.has(name));
  const nodeArgument = provider?.nodeTypes?.get(name);
  return provider && nodeArgument ? { provider, nodeArgument } : undefined;
}

/** A Proxmox resource type that no description knows. It may hold a guest, so it never passes as harmless. */
export function isUnknownType(type: string): boolean {
  const isListed = PROVIDERS.some(({ haTypes, otherTypes }) => haTypes.has(type) || otherTypes.has(type));
  return type.startsWith("proxmox_") && !isListed && !providerOf(type);
}

/** The provider with this `namespace/type`. A fork is known by its block's arguments, or else taken for the first. */
export function providerFrom(source: string, argumentNames: Iterable<string> = []): Provider | undefined {
  const [namespace, type] = source.toLowerCase().split("/").slice(-2);
  if (type !== "proxmox") return undefined;
  const names = [...argumentNames];
  return (
    PROVIDERS.find(({ name }) => name === namespace) ??
    PROVIDERS.find(({ argumentPrefix }) => argumentPrefix && names.some((name) => name.startsWith(argumentPrefix))) ??
    PROVIDERS[0]
  );
}
