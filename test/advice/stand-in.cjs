#!/usr/bin/env node
// Takes the place of `tofu`, and leaves each call to the test that is listening.
const { readFileSync } = require("node:fs");
const { request } = require("node:http");
const { json } = require("node:stream/consumers");

const argv = process.argv.slice(2);
const call = { argv, cwd: process.cwd(), env: process.env, input: argv.includes("-") ? readFileSync(0, "utf8") : "" };
const target = { host: "127.0.0.1", port: process.env.ADVICE_PORT, method: "POST", agent: false };

request(target, async (response) => {
  const { status, stdout, stderr } = await json(response);
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  process.exitCode = status;
}).end(JSON.stringify(call));
