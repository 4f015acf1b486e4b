import { DISKS } from "../../drift/disks/adopt.ts";
import type { Adoption, FieldKind, ObserveOptions } from "../../drift/engine.ts";
import { NODES } from "../../drift/nodes/adopt.ts";
import { settingsKind } from "../../drift/settings/adopt.ts";
import { NOT_COMPARED } from "../../drift/settings/explain.ts";
import type { Clusters } from "../../project/clusters.ts";
import { destinationOf } from "../../project/project.ts";
import { comparedKeys } from "../../providers/compared-fields.ts";
import { PROVIDERS } from "../../providers/registry.ts";
import { familyOf } from "../../pve/drives.ts";
import { unique } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import { counted, listed } from "../../support/text.ts";
import type { StateStore } from "../../terraform/state-store.ts";
import type { RootResult } from "./roots.ts";
import { adoptOptions, type SyncFlags, syncFields } from "./sync-root.ts";
import type { Writer } from "./writing.ts";

const WHOLE_KINDS: readonly FieldKind[] = [NODES, DISKS];

/** The names that `--only` lists. A family such as `net` stands for all its keys. */
function namesIn(only: readonly string[]): string[] {
  const types = PROVIDERS.flatMap(({ guestTypes }) => [...guestTypes.values()]);
  const keys = unique(types.flatMap(({ fields }) => comparedKeys(fields).map(familyOf))).sort();
  const known = [...WHOLE_KINDS.map(({ name }) => name), ...keys];
  const names = only.flatMap((text) => text.split(",")).map((name) => name.trim());
  const unknown = names.find((name) => !known.includes(familyOf(name)));
  if (unknown === undefined) return names;
  throw new UserError(`--only: "${unknown}" is no setting that tfpx compares`, `Choose from: ${known.join(", ")}.`);
}

/** Each of its fixes says which `--only` would select it. */
function labelled(kind: FieldKind): FieldKind {
  return {
    ...kind,
    async adopt(...args): Promise<Adoption> {
      const adoption = await kind.adopt(...args);
      return {
        ...adoption,
        fixes: adoption.fixes.map((fix) => ({ ...fix, details: { setting: kind.name, ...fix.details } })),
      };
    },
  };
}

function kindsFor(names: readonly string[] | undefined): FieldKind[] {
  if (!names) return [...WHOLE_KINDS, settingsKind()];
  const whole = WHOLE_KINDS.filter(({ name }) => names.includes(name));
  const hasKeys = names.some((each) => !whole.some(({ name }) => name === each));
  return hasKeys ? [...whole, settingsKind((key) => names.includes(key) || names.includes(familyOf(key)))] : whole;
}

/** `sync` in one root module. */
export function syncAll(
  run: Pick<Writer, "options" | "terminal"> & {
    readonly flags: SyncFlags & { readonly only?: readonly string[] | undefined };
  },
  store: StateStore,
  clusters: Clusters,
  selection: ObserveOptions,
): Promise<RootResult> {
  const names = run.flags.only && namesIn(run.flags.only);
  const scope = names ? `Nothing was compared but ${listed(names, names.length)}.` : NOT_COMPARED;
  return syncFields({ ...run, destination: destinationOf(run.options, store) }, clusters, selection, {
    command: "sync",
    kinds: kindsFor(names).map(labelled),
    options: adoptOptions(run.flags),
    key: "adopted",
    summary: (fixes) =>
      `sync: adopt ${counted(fixes.length, "change")} of ${counted(unique(fixes.map(({ address }) => address)).length, "guest")}`,
    nothingToDo: (checked) => `Nothing to adopt: ${checked} checked. ${scope}`,
  });
}
