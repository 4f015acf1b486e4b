import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { BPG, connectionEnvironment, requirementsOf } from "../providers-live/support/providers.ts";
import { createRoot } from "../providers-live/support/root.ts";
import { stateOf } from "../support/states.ts";
import { addressOf, blockOf, bpgAttributesOf, describeGuest, vmConfigOf } from "./blocks.ts";

const TFPX = process.env.TEST_TFPX ?? fileURLToPath(new URL("../../bin/tfpx.js", import.meta.url));

/** Anything that could lead tfpx or a provider to another cluster, state or proxy. */
const FOREIGN = /^(TF_(?!CLI_CONFIG_FILE|PLUGIN_CACHE_DIR)|TFPX_|TG_|PROXMOX_|PM_|FORCE_COLOR)|_PROXY$/i;
const LOOPBACK = /\/\/(localhost|127\.[\d.]+|\[::1\])(?=:|$)/;

function connectionOf(provider, { endpoint, token, caFile, insecure }) {
  return {
    ...connectionEnvironment(provider, { endpoint, token }),
    PROXMOX_VE_INSECURE: String(insecure),
    PM_TLS_INSECURE: String(insecure),
    ...(caFile && { SSL_CERT_FILE: caFile }),
  };
}

/** What a root module can do without a binary: hold files. */
function plainRoot(base, env) {
  const directory = join(base, "root");
  mkdirSync(directory);
  const write = (files) => {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(directory, path), text);
  };
  write({ "versions.tf": requirementsOf(BPG) });
  return { directory, env, write, read: (path) => readFileSync(join(directory, path), "utf8"), remove() {} };
}

/**
 * A root module for one scenario. With no `provider`, the guests are made through the API, their blocks and state
 * are written as bpg would have them, and `tfpx diff` stands in for the plan.
 */
export async function openRoot(sandbox, provider, signal) {
  const { settings } = sandbox;
  const dialect = provider ?? BPG;
  const base = realpathSync(mkdtempSync(join(tmpdir(), "tfpx-cluster-")));
  const removeBase = () => rmSync(base, { recursive: true, force: true });
  // The placement modules look for tfpx on PATH.
  writeFileSync(join(base, "tfpx"), '#!/bin/sh\nexec "$SUITE_TFPX" "$@"\n', { mode: 0o755 });
  const env = {
    ...connectionOf(dialect, settings),
    PATH: `${base}${delimiter}${process.env.PATH}`,
    SUITE_TFPX: TFPX,
    TFPX_HOLDER_VMID: String(sandbox.vmids[1]),
    TFPX_CACHE_DIR: base,
    // Telmate would otherwise make one guest at a time.
    PM_PARALLEL: "10",
  };
  const root = provider
    ? await createRoot({ provider, cluster: settings, binary: settings.binary, env }).catch((error) => {
        removeBase();
        throw error;
      })
    : plainRoot(base, env);
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !FOREIGN.test(name)));

  /** Runs tfpx, and fails unless it exits with `status`. */
  async function tfpx(words, { status = 0, token, input = "" } = {}) {
    signal?.throwIfAborted();
    const [command] = words;
    const own = provider ? ["--binary", settings.binary] : ["--state", "terraform.tfstate"];
    const flags = ["external", "init", "exec", "nodes"].includes(command) ? [] : own;
    // No client sends a loopback address through a proxy, so for the gate the cluster gets a name.
    const gated = ["apply", "exec"].includes(command) && {
      ...connectionOf(dialect, { ...settings, endpoint: settings.endpoint.replace(LOOPBACK, "//pve.localhost") }),
      TFPX_ENDPOINT: settings.endpoint,
    };
    const result = await execa(TFPX, [...words, ...flags], {
      cwd: root.directory,
      env: { ...inherited, ...root.env, ...gated, TFPX_API_TOKEN: token },
      extendEnv: false,
      input,
      all: true,
      reject: false,
    });
    const problem = `\`tfpx ${words.join(" ")}\` exited with ${result.exitCode}, not ${status}`;
    assert.ok(result.exitCode === status, `${problem}:\n${result.all || result.shortMessage}`);
    return result;
  }

  function declare(...guests) {
    root.write(Object.fromEntries(guests.map((guest) => [`${guest.label}.tf`, blockOf(dialect, guest)])));
  }

  async function makeWithoutProvider(guests) {
    for (const guest of guests) {
      await sandbox.create("qemu", guest.vmid, vmConfigOf(guest), guest.node);
      if (guest.running) await sandbox.write("POST", guest.vmid, "status/start");
    }
    const instances = guests.map((guest) => ({ address: addressOf(BPG, guest), attributes: bpgAttributesOf(guest) }));
    root.write({ "terraform.tfstate": stateOf(instances) });
  }

  const areListed = (guests) =>
    Promise.all(
      guests.map(({ vmid, name, running }) =>
        sandbox.listed(vmid, (guest) => guest.name === name && guest.status === (running ? "running" : "stopped")),
      ),
    );

  return {
    ...root,
    ...{ provider, dialect, tfpx, declare, areListed },
    guest: (index, given?) => describeGuest(sandbox, index, given),
    addressOf: (guest) => addressOf(dialect, guest),
    json: async (words, options?) => JSON.parse((await tfpx([...words, "--json"], options)).stdout),

    /** Writes the guests' blocks, and applies them without tfpx. */
    async create(...guests) {
      declare(...guests);
      await (provider ? root.apply() : makeWithoutProvider(guests));
      await areListed(guests);
    },

    async expectEmptyPlan() {
      if (!provider) return void (await tfpx(["diff"]));
      const { exitCode, all } = await root.attempt("plan", "-no-color", "-input=false", "-detailed-exitcode");
      assert.ok(exitCode === 0, `the plan is not empty:\n${all}`);
    },

    remove() {
      root.remove();
      removeBase();
    },
  };
}
