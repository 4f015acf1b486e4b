import { IMPORTERS } from "../providers/import/describe.ts";
import { providerOf } from "../providers/registry.ts";
import { listed } from "../support/text.ts";
import type { Plan } from "../terraform/plan.ts";
import type { Imported } from "./adoption.ts";
import { changedArguments } from "./rehearsal.ts";

/** For `--verify`: the updates of imported guests that would reach the cluster. */
export function updatesIn({ changes }: Plan, imported: readonly Imported[]): string[] {
  const addresses = new Set(imported.map(({ address }) => address));
  return changes.flatMap((change) => {
    const provider = addresses.has(change.address) && change.actions.includes("update") && providerOf(change.type);
    if (!provider) return [];
    const all = changedArguments(change);
    const names = all.filter((name) => !IMPORTERS[provider.name].settledByApply?.test(name));
    if (names.length > 0) return [`the plan would change ${listed(names, 8)} of ${change.address}`];
    return all.length === 0 ? [`the plan would update ${change.address}`] : [];
  });
}
