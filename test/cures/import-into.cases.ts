import { expect } from "vitest";
import { CONTAINER, containers, ENTRY, INTO, overLocal } from "../importer/into/support.ts";
import { site as unmanaged } from "../importer/support.ts";
import { TELMATE } from "../providers-live/support/providers.ts";

const IMPORT = ["import", "--vmid", "250"];

/** `instead` is what the person runs if the cure has no steps. */
const into = (code, name, main, { config, flags = [], instead = [] } = {}) => ({
  code,
  name,
  async provoke() {
    const guests = [{ ...CONTAINER, config: { ...CONTAINER.config, ...config } }];
    const site = await unmanaged({ provider: TELMATE, files: { "main.tf": main }, guests });
    return {
      site,
      argv: [...IMPORT, ...INTO, ...flags],
      byHand: ({ steps }) => steps.length === 0 && { argv: [...IMPORT, ...instead] },
      afterwards: () => expect(site.resources()).toHaveLength(1),
    };
  },
});

const TWO_IMAGES = `{\n    a = { ${ENTRY}, image = "a" }\n    b = { ${ENTRY}, image = "b" }\n  }`;

export const cases = [
  into("would-change", "into a block", overLocal(), { config: { cores: 4 }, flags: ["--no-pins"] }),
  into("side-effects", "of an entry", `${overLocal()}resource "x_dns" "a" {\n  for_each = local.cts\n}\n`),
  into("no-safe-edit", "for an entry", overLocal('  cpuunits = each.key == "dns" ? null : length(local.cts)')),
  into("unknown-argument", "of an entry", containers("local.cts", "  ostemplate = each.value.image", TWO_IMAGES), {
    instead: [...INTO, "--like", "b"],
  }),
];
