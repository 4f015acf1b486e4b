#!/usr/bin/env node
import { main } from "../dist/cli.js";

const { stdout, stderr, env } = process;
process.exitCode = await main(process.argv.slice(2), {
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
  env,
  cwd: process.cwd(),
});
