import { unique } from "../support/collections.ts";
import { nearest } from "../support/nearest.ts";
import { formatAddress, formatModule, parseTarget, type Target } from "./address.ts";

export function formatTarget({ module, resource }: Target): string {
  return resource ? formatAddress({ module, ...resource }) : formatModule(module);
}

/** All that selects an address: itself, its block, and each module around it, with and without that one's key. */
function targetsOf(address: string): string[] {
  const { module, resource } = parseTarget(address);
  const modules = module.flatMap((step, depth) =>
    [step, { ...step, key: undefined }].map((last) => formatModule([...module.slice(0, depth), last])),
  );
  return [address, ...(resource ? [formatAddress({ module, ...resource, key: undefined })] : []), ...modules];
}

/** What an ADDRESS argument that selects none of these may mean. It may also lack the modules in front. */
export function nearestAddress(text: string, addresses: readonly string[]): string | undefined {
  const targets = unique(addresses.flatMap(targetsOf)).filter((target) => target !== text);
  return targets.find((target) => target.endsWith(`.${text}`)) ?? nearest(text, targets);
}
