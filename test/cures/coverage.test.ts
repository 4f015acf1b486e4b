import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CURED_CODES } from "../../src/support/codes.ts";
import { CASES } from "./harness.ts";

test("every code that has a cure has a case that runs it", () => {
  expect(CURED_CODES.filter((code) => !CASES.some((each) => each.code === code))).toEqual([]);
});

test("the manual has every such code", () => {
  const folder = new URL("../../docs/", import.meta.url);
  const pages = readdirSync(folder).filter((name) => name.endsWith(".md"));
  const manual = pages.map((name) => readFileSync(new URL(name, folder), "utf8")).join();
  const isListed = (code) => manual.includes(`\`${code}\``) || manual.includes(`\`${code.replace(/^disk-/, "")}\``);
  expect(CURED_CODES.filter((code) => !isListed(code))).toEqual([]);
});
