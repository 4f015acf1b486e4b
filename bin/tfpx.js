#!/usr/bin/env node
import { main } from "../dist/cli.js";

const { stdout, stderr, env } = process;
// A reader that leaves early, as `head` does, must not stop a command between two of its writes.
for (const stream of [stdout, stderr]) {
  stream.on("error", (error) => {
    if (error.code !== "EPIPE") throw error;
  });
}
process.exitCode = await main(process.argv.slice(2), {
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
  env,
  cwd: process.cwd(),
});
