import { expect } from "vitest";
import { site as unmanaged } from "../importer/support.ts";
import {
  BPG,
  containerResource,
  liveRoot,
  requirementsOf,
  TELMATE,
  TELMATE_2,
  vmResource,
} from "../providers-live/support/index.ts";
import { stateOf } from "../support/states.ts";
import { writeTree } from "../support/tree.ts";

const VM = { vmid: 101, name: "vm" };
const CONTAINER = { vmid: 201, type: "lxc", name: "ct" };
const [ALL, MISSING] = [
  ["import", "--all", "--dry-run"],
  ["import", "--missing", "--dry-run"],
];

const hasNoProblem = (left) =>
  expect(
    left.filter(
      ({ code }) => !/^(not-rehearsed|first-update|not-expressed|ignored|would-update|not-in-state)$/.test(code),
    ),
  ).toEqual([]);

/** `arrange` brings the diagnostic about, and returns what the person then does. */
const offline = (code, argv, options, arrange) => ({
  code,
  async provoke() {
    const site = await unmanaged({ provider: BPG, guests: [VM], ...options });
    return { site, argv, afterwards: hasNoProblem, ...arrange(site) };
  },
});

const DECLARED = { files: { "main.tf": vmResource(BPG) } };
const ON_IMAGE = `resource "terraform_data" "image" {}\n${containerResource(BPG).replace(/"local:vztmpl.*"/, "terraform_data.image.id")}`;

export const cases = [
  offline("cluster-not-asked", ["status"], DECLARED, (site) => ({
    env: { TFPX_ENDPOINT: "" },
    byHand: () => ({ env: site.env }),
  })),
  offline("unconfirmed", ["status"], DECLARED, ({ cluster }) => {
    cluster.setOffline("alder");
    cluster.expireBroadcast("alder");
    return { byHand: () => cluster.setOnline("alder") };
  }),
  offline(
    "state-not-read",
    ["status"],
    { files: { ...DECLARED.files, ".git/HEAD": "", "db/main.tf": "", "db/terraform.tfstate": "{" } },
    ({ cwd }) => ({
      byHand: () => writeTree(cwd, { "db/terraform.tfstate": stateOf([]) }),
    }),
  ),
  offline("no-match", ["import", "--tag", "absent", "--dry-run"], {}, () => ({ byHand: () => ({ argv: ALL }) })),
  offline("old-provider", ALL, { provider: TELMATE_2 }, ({ cwd }) => ({
    byHand: () => writeTree(cwd, { "versions.tf": requirementsOf(TELMATE) }),
  })),
  offline("unreadable", ALL, {}, ({ cluster }) => ({
    byHand: cluster.inject({ path: /101\/(config|pending)/, status: 500, reason: "busy" }),
  })),
  offline("unknown-argument", MISSING, { files: { "main.tf": ON_IMAGE }, guests: [CONTAINER] }, ({ cwd }) => ({
    byHand: () =>
      writeTree(cwd, {
        "main.tf": ON_IMAGE.replace(/\}\n$/, "  lifecycle { ignore_changes = [operating_system] }\n}\n"),
      }),
  })),
  {
    code: "would-replace",
    provider: BPG,
    async provoke(context) {
      const guests = [{ ...CONTAINER, config: { unprivileged: 0 } }];
      const site = await liveRoot(context, BPG, { files: { "main.tf": containerResource(BPG) }, cluster: { guests } });
      const byHand = ({ steps }) =>
        steps.length > 0 || site.edit("main.tf", "unprivileged = true", "unprivileged = false");
      return { site, argv: MISSING, byHand, afterwards: hasNoProblem };
    },
  },
  {
    code: "would-change",
    provider: TELMATE,
    async provoke(context) {
      const site = await liveRoot(context, TELMATE, { files: { "main.tf": "" }, cluster: { guests: [CONTAINER] } });
      // Each read finds another value, so the provider never sees what the new block says.
      let swap = 512;
      site.cluster.inject({
        path: /201\/config/,
        before: () => void Object.assign(site.cluster.guest(201).config, { swap: swap++ }),
      });
      function byHand() {
        site.write({ "main.tf": containerResource(TELMATE) });
        return { argv: ["import", "--vmid", "201", "--to", "proxmox_lxc.ct"] };
      }
      return { site, argv: ALL, byHand, afterwards: hasNoProblem };
    },
  },
];
