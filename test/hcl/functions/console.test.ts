import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BUILTINS } from "../../../src/hcl/functions/index.ts";
import { testWith } from "../../support/binaries.ts";
import { compareWithTofu } from "../console.ts";

const CALLS = readFileSync(new URL("calls.txt", import.meta.url), "utf8")
  .trim()
  .split(/\r?\n| \| /);

const FILES = {
  "a.txt": "\ufeffe\u0301\r\n",
  ".hidden.txt": "",
  "top.yaml": "",
  "sub/b.yaml": "",
  "sub/c.yml": "",
  "sub/deep/d.yaml": "",
  "hosts.tftpl": '%{ for i, host in hosts ~}\n${i}: "${upper(host)}" \\n $${x}\n%{ endfor ~}\n',
  "value.tftpl": "${x}",
};

test("the table calls every function", () => {
  const called = new Set(CALLS.flatMap((call) => call.match(/\w+(?=\()/g)));
  expect([...BUILTINS.keys()].filter((name) => !called.has(name))).toEqual([]);
});

testWith("tofu")("every function gives what OpenTofu gives", () => {
  expect(compareWithTofu(CALLS, FILES)).toMatchObject({ disagreements: [], unsupported: [] });
});
