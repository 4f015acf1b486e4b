import type { Configuration } from "../hcl/configuration/configuration.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { guestTypeOf, providerOf } from "../providers/registry.ts";
import type { GuestType, Provider, StoredGuest } from "../providers/schema.ts";
import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import { matchesTarget, parseTarget } from "../terraform/address.ts";
import { nearestAddress } from "../terraform/nearest-address.ts";
import type { StateInstance } from "../terraform/state.ts";
import type { Project } from "./project.ts";

/** A guest in state. */
export interface ManagedGuest {
  readonly address: string;
  readonly provider: Provider;
  readonly type: GuestType;
  readonly state: StateInstance;
  readonly stored: StoredGuest;
  /** Absent if it has left the configuration, or its block could not be read. */
  readonly instance: Instance | undefined;
}

/** An instance of a guest's block. */
export interface GuestBlock {
  readonly instance: Instance;
  readonly provider: Provider;
  readonly type: GuestType;
}

export function guestBlocks({ instances }: Configuration): GuestBlock[] {
  return [...instances.values()].flatMap((instance) => {
    const [provider, type] = [providerOf(instance.resourceType), guestTypeOf(instance.resourceType)];
    return provider && type ? { instance, provider, type } : [];
  });
}

export function managedGuests(project: Pick<Project, "state" | "instanceOf">): ManagedGuest[] {
  return (project.state?.instances ?? []).flatMap((state) => {
    const provider = state.mode === "managed" ? providerOf(state.type) : undefined;
    const type = provider?.guestTypes.get(state.type);
    if (!provider || !type) return [];
    const { address } = state;
    const stored = type.read(state.attributes);
    if (!stored) {
      throw new UserError(
        `${address}: its state has no usable id or node`,
        "Restore the state from a backup, or remove this instance with `state rm` and import it again.",
      );
    }
    return [{ address, provider, type, state, stored, instance: project.instanceOf(address) }];
  });
}

/** @param where Completes "matches no guest". */
export function selectsNothing(text: string, items: readonly { readonly address: string }[], where: string): UserError {
  const addresses = items.map(({ address }) => address);
  return new UserError(`${text} matches no guest ${where}`, [
    didYouMean(nearestAddress(text, addresses)),
    `${mention(tfpx("status"))} lists the addresses.`,
  ]);
}

/** Those that ADDRESS arguments select, as `-target` would; all of them if there are none. */
export function selectByAddress<Item extends { readonly address: string }>(
  items: readonly Item[],
  addresses: readonly string[],
): Item[] {
  const selected = new Set<Item>(addresses.length === 0 ? items : []);
  for (const address of addresses) {
    const target = parseTarget(address);
    const matches = items.filter((item) => matchesTarget(target, item.address));
    if (matches.length === 0) throw selectsNothing(address, items, "in state");
    for (const item of matches) selected.add(item);
  }
  return items.filter((item) => selected.has(item));
}

/** Whether ADDRESS arguments select an address. With none, they select all. */
export function selector(addresses: readonly string[]): (address: string) => boolean {
  const targets = addresses.map((text) => parseTarget(text));
  return (address) => targets.length === 0 || targets.some((target) => matchesTarget(target, address));
}

/** The ADDRESS arguments that are left to look for in state. Undefined if all select only `absent` instances. */
export function addressesInState(
  project: Pick<Project, "state" | "instanceOf">,
  addresses: readonly string[],
  absent: readonly GuestBlock[],
): string[] | undefined {
  const left = addresses.filter((text) => {
    const selects = selector([text]);
    return (
      !absent.some(({ instance }) => selects(instance.address)) ||
      managedGuests(project).some(({ address }) => selects(address))
    );
  });
  return left.length === 0 && addresses.length > 0 ? undefined : left;
}
