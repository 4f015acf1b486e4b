import { bpg } from "./bpg.ts";
import type { GuestType, HaType, Provider } from "./provider.ts";
import { telmate } from "./telmate.ts";

export const PROVIDERS: readonly Provider[] = [bpg, telmate];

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

/** A Proxmox resource type that no description knows. It may hold a guest, so it never passes as harmless. */
export function isUnknownType(type: string): boolean {
  const isListed = PROVIDERS.some(({ haTypes, otherTypes }) => haTypes.has(type) || otherTypes.has(type));
  return type.startsWith("proxmox_") && !isListed && !providerOf(type);
}

/** The provider with this `namespace/type`. A fork is taken for Telmate's if its block has Telmate's arguments. */
export function providerFrom(source: string, argumentNames: Iterable<string> = []): Provider | undefined {
  const [namespace, type] = source.toLowerCase().split("/").slice(-2);
  if (type !== "proxmox") return undefined;
  return (
    PROVIDERS.find(({ name }) => name === namespace) ??
    ([...argumentNames].some((name) => name.startsWith("pm_")) ? telmate : bpg)
  );
}
