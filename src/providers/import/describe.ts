import type { Guest } from "../../pve/cluster.ts";
import { unique } from "../../support/collections.ts";
import type { Provider } from "../provider.ts";
import { isBefore, type Version } from "../version.ts";
import { bpgImporter } from "./bpg.ts";
import { type Fields, without, withoutDefaults } from "./fields.ts";
import type { Draft, Importer } from "./importer.ts";
import { Settings } from "./settings.ts";
import { telmateImporter } from "./telmate.ts";

export const IMPORTERS: Readonly<Record<Provider["name"], Importer>> = { bpg: bpgImporter, telmate: telmateImporter };

/** The body of a resource block for a guest that exists. */
export interface Description {
  readonly fields: Fields;
  /** For `ignore_changes`. */
  readonly ignored: readonly string[];
  /** The names of the guest's settings that the block does not express. */
  readonly omitted: readonly string[];
}

/** What PVE keeps for itself. */
const BOOKKEEPING = ["digest", "meta", "vmgenid", "parent", "lock"];

export function describeGuest(
  importer: Importer,
  version: Version,
  guest: Guest,
  values: Readonly<Record<string, string>>,
  ha?: Draft["ha"],
): Description {
  const type = importer.writes[guest.type];
  const config = new Settings(values);
  config.skip(...BOOKKEEPING);
  const writesStateDirectly = importer.importId(guest, version) === undefined;
  const draft: Draft = { guest, config, version, writesStateDirectly, ha, ignored: [], omitted: [] };
  const isTooNew = (path: string): boolean => {
    const since = type.since[path];
    if (!since || !isBefore(version, since)) return false;
    draft.omitted.push(`${path} (needs provider ${since})`);
    return true;
  };
  const fields = without(withoutDefaults(type.describe(draft), type.defaults), isTooNew);
  return {
    fields,
    ignored: draft.ignored.filter((path) => !type.since[path] || !isTooNew(path)),
    omitted: unique([...config.rest(), ...draft.omitted]),
  };
}
