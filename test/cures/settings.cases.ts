import { expect } from "vitest";
import { card, cardBlock, oneGuest, withMemory } from "../drift/settings/support.ts";
import { AUDITOR } from "../simulator/index.ts";
import { BPG_CONTAINER } from "../support/states.ts";

/** No difference may be left afterwards. */
const settings = (code, name, argv, open, arrange = () => {}) => ({
  code,
  name,
  async provoke() {
    const site = await open();
    const afterwards = async () => expect(await site.sides()).toEqual([]);
    return { site, argv, afterwards, ...(await arrange(site)) };
  },
});

const raised = () => withMemory(2048, 2048, 4096);

export const cases = [
  settings("setting-drift", "status", ["status"], raised),
  settings("setting-drift", "check", ["check", "--require-cluster"], raised),
  settings("setting-conflict", "", ["sync"], () => withMemory(1024, 2048, 4096)),
  settings("settings-changed-again", "", ["apply-patch", "change.json"], raised, async (site) => {
    await site.run(["sync", "--out", "change.json"]);
    site.guest.config.memory = 8192;
    return { byHand: () => ({ argv: ["diff"] }) };
  }),
  settings(
    "setting-not-adopted",
    "a secret",
    ["sync"],
    () => oneGuest('  description = "web"\n', { description: "web" }, { config: { description: "db, password: x" } }),
    ({ guest }) => ({ byHand: () => void Object.assign(guest.config, { description: "db" }) }),
  ),
  settings(
    "setting-not-adopted",
    "a missing variable",
    ["sync"],
    () => withMemory("var.memory", 2048, 4096, { files: { "variables.tf": 'variable "memory" {}\n' } }),
    () => ({ byHand: () => ({ env: { TF_VAR_memory: "4096" } }) }),
  ),
  settings(
    "setting-not-adopted",
    "a gap among the cards",
    ["sync"],
    () =>
      oneGuest(
        cardBlock("vmbr0"),
        { network_device: [card("vmbr0")] },
        { config: { net2: "virtio=02:00:00:00:00:02" } },
      ),
    ({ edit }) => ({ byHand: () => edit(/}\n$/, "  lifecycle {\n    ignore_changes = [network_device]\n  }\n}\n") }),
  ),
  settings(
    "setting-not-adopted",
    "a container's pool without state",
    ["sync", "--config-only"],
    () => oneGuest('  pool_id = "a"\n', { pool_id: "a", initialization: undefined }, { type: BPG_CONTAINER }),
    ({ guest }) => void Object.assign(guest, { pool: "b" }),
  ),
  settings(
    "settings-unread",
    "pools out of sight",
    ["diff"],
    () => oneGuest('  pool_id = "a"\n', { pool_id: "a" }),
    ({ guest, cluster, env }) => {
      guest.pool = "a";
      const privileges = AUDITOR.filter((name) => name !== "Pool.Audit");
      return { env: { TFPX_API_TOKEN: cluster.addToken({ privileges }) }, byHand: () => ({ env }) };
    },
  ),
  settings(
    "settings-unread",
    "a failed request",
    ["status"],
    () => withMemory(2048, 2048, 2048),
    ({ cluster }) => {
      cluster.inject({ path: /pending$/, status: 403, times: 1 });
    },
  ),
];
