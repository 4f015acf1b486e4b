import { bpg } from "../bpg/index.ts";
import type { Importer, Provider, WritableType } from "../schema.ts";
import type { Settings } from "../settings.ts";
import { telmate } from "../telmate/index.ts";
import { NEWEST, parseVersion } from "../version.ts";
import type { Defaults } from "./fields.ts";
import type { ImportType } from "./importer.ts";

export { type Description, describeGuest } from "../import.ts";

interface OldImporter extends Importer {
  readonly writes: Record<"qemu" | "lxc", WritableType & { name: string; defaults: Defaults }>;
  readonly types: ReadonlyMap<string, ImportType>;
  surprises?(type: string, config: Settings): ReturnType<NonNullable<WritableType["surprises"]>>;
}

function old({ importer, guestTypes }: Provider): OldImporter {
  const version = parseVersion(importer.recommended.version) ?? NEWEST;
  const named = (type: WritableType): OldImporter["writes"]["lxc"] => ({
    ...type,
    name: type.names[0],
    defaults: [type.fields, version],
  });
  const { qemu, lxc } = importer.writes;
  return {
    ...importer,
    writes: { qemu: named(qemu), lxc: named(lxc) },
    types: new Map([...guestTypes].map(([name, type]) => [name, { ...type, defaults: [type.fields, version] }])),
    surprises: (type, config) => (qemu.names.includes(type) ? qemu.surprises?.(config) : undefined),
  };
}

const ALL = { bpg: old(bpg), telmate: old(telmate) };
export const IMPORTERS = ALL;
