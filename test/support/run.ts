import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { main } from "../../src/cli.ts";

export const BIN = fileURLToPath(new URL("../../bin/tfpx.js", import.meta.url));

/** The caller's environment without anything that would point a test at a real cluster, proxy, workspace or cache. */
export function cleanEnvironment(extra = {}) {
  const foreign = /^(TF_(?!CLI_CONFIG_FILE|PLUGIN_CACHE_DIR)|TFPX_|TG_|PROXMOX_|PM_|GIT_|FORCE_COLOR)|_PROXY$/i;
  const kept = Object.entries(process.env).filter(([name]) => !foreign.test(name));
  return { ...Object.fromEntries(kept), CHECKPOINT_DISABLE: "1", TFPX_CACHE_DIR: "off", ...extra };
}

function capture(isTTY) {
  const stream = new Writable({
    write(chunk, _encoding, done) {
      stream.text += chunk;
      done();
    },
  });
  return Object.assign(stream, { text: "", isTTY });
}

/** Runs the CLI in this process. `stdin` is text, or an async generator that starts when the CLI reads. */
export async function tfpx(argv, { cwd, env = {}, stdin = "", terminal = false }) {
  const [stdout, stderr] = [capture(terminal), capture(terminal)];
  const input = Object.assign(Readable.from(typeof stdin === "string" ? [Buffer.from(stdin)] : stdin), {
    isTTY: terminal,
  });
  const status = await main(argv, { stdin: input, stdout, stderr, env: cleanEnvironment(env), cwd });
  return { status, stdout: stdout.text, stderr: stderr.text, output: stdout.text + stderr.text };
}
