import { describe, expect, test } from "vitest";
import { MissingSettingError, resolveConnection } from "../../src/providers/connection/resolve.ts";

const bpg = (values) => ({ provider: "bpg", location: "main.tf:3", arguments: values });
const telmate = (values, more) => ({ provider: "telmate", location: "main.tf:3", arguments: values, ...more });
const resolve = (env, block, flags = {}) => resolveConnection({ flags, env, cwd: "/infra", block });
const token = (name) => `${name}@pve!t=${name}-secret`;
const ENV = { PROXMOX_VE_ENDPOINT: "https://env.test:8006", PROXMOX_VE_API_TOKEN: token("env") };
const BLOCK = bpg({ endpoint: "https://block.test:8006/", api_token: token("block") });
const PIN = "AB:".repeat(32).slice(0, -1);

describe("precedence", () => {
  test.each([
    ["the environment alone", {}, undefined, {}, "env.test", "env"],
    ["the block", {}, BLOCK, {}, "block.test", "block"],
    ["TFPX_API_TOKEN", { TFPX_API_TOKEN: token("own") }, BLOCK, {}, "block.test", "own"],
    ["TFPX_ENDPOINT", { TFPX_ENDPOINT: "own.test" }, BLOCK, {}, "own.test", "env"],
    ["--endpoint", { TFPX_ENDPOINT: "own.test" }, BLOCK, { endpoint: ["flag.test"] }, "flag.test", "env"],
    [
      "--endpoint with no other token",
      { PROXMOX_VE_API_TOKEN: "" },
      BLOCK,
      { endpoint: ["flag.test"] },
      "flag.test",
      "block",
    ],
    ["empty arguments", {}, bpg({ endpoint: "", api_token: "" }), {}, "env.test", "env"],
    ["the other provider's variables", {}, telmate({}), {}, "env.test", "env"],
    [
      "the provider's own variables",
      { PM_API_URL: "https://pm.test:8006/api2/json" },
      telmate({}),
      {},
      "pm.test",
      "env",
    ],
  ])("%s", (_name, env, block, flags, host, user) => {
    const { endpoints, credentials } = resolve({ ...ENV, ...env }, block, flags);
    expect([endpoints, credentials.id]).toEqual([[`https://${host}:8006`], `${user}@pve!t`]);
  });

  test("the name may be in the block and the secret in the environment", () => {
    const block = telmate({ pm_api_url: "https://a.test", pm_api_token_id: "a@pve!t" });
    const { credentials, sources } = resolve({ PM_API_TOKEN_ID: "b@pve!t", PM_API_TOKEN_SECRET: "s\n" }, block);
    expect(credentials).toEqual({ kind: "token", id: "a@pve!t", secret: "s" });
    expect(sources).toMatchObject({
      endpoint: "pm_api_url at main.tf:3",
      credentials: "pm_api_token_id at main.tf:3 and PM_API_TOKEN_SECRET",
    });
  });

  test("one provider's user does not get the other's password", () => {
    const env = { TFPX_ENDPOINT: "a.test", PROXMOX_VE_USERNAME: "a@pam", PM_USER: "b@pam", PM_PASS: " p " };
    expect(resolve(env).credentials).toEqual({ kind: "password", username: "b@pam", password: " p " });
  });

  test("--endpoint leaves out the block's proxy", () => {
    const block = telmate({ pm_proxy_server: "http://proxy.test:3128", pm_http_headers: "A,1, B,2" });
    expect(resolve(ENV, block)).toMatchObject({ proxy: "http://proxy.test:3128", headers: { A: "1", B: "2" } });
    expect(resolve(ENV, block, { endpoint: ["a.test"] }).proxy).toBeUndefined();
  });
});

describe("arguments that cannot be evaluated", () => {
  const unknown = { unknown: "var.x has no value" };

  test("credentials fall through, or are named", () => {
    expect(resolve(ENV, bpg({ api_token: unknown })).credentials.id).toBe("env@pve!t");
    expect(() => resolve({ PM_API_URL: "a.test" }, bpg({ api_token: unknown }))).toThrow(
      "main.tf:3: api_token could not be evaluated: var.x has no value",
    );
  });

  test("the endpoint does not, since the variable may name another cluster", () => {
    expect(() => resolve(ENV, bpg({ endpoint: unknown }))).toThrow("endpoint could not be evaluated");
    expect(resolve({ ...ENV, TFPX_ENDPOINT: "a.test" }, bpg({ endpoint: unknown })).endpoints).toEqual([
      "https://a.test:8006",
    ]);
  });

  test("what is missing has its own kind of error", () => {
    expect(() => resolve({})).toThrow(MissingSettingError);
    expect(() => resolve({ PM_API_URL: "a.test", PM_USER: "a@pam" })).toThrow(MissingSettingError);
  });
});

test.each([
  [{}, undefined, {}, false],
  [{ PM_TLS_INSECURE: "1" }, undefined, {}, true],
  [{ PROXMOX_VE_INSECURE: "true" }, bpg({ insecure: false }), {}, false],
  [{}, bpg({ insecure: true }), {}, true],
  [{}, bpg({ insecure: true }), { insecure: false }, false],
  [{}, bpg({ insecure: true }), { caFile: "ca.pem" }, false],
  [{ TFPX_FINGERPRINT: PIN }, bpg({ insecure: true }), {}, false],
  [{ TFPX_INSECURE: "true" }, undefined, { fingerprint: [PIN] }, false],
  [{ TFPX_CA_FILE: "ca.pem" }, undefined, { insecure: true }, true],
  [{}, telmate({}, { insecureByDefault: true }), {}, true],
  [{}, telmate({ pm_tls_insecure: { unknown: "x" } }, { insecureByDefault: true }), {}, false],
])("insecure with %j, %j and %j is %s", (env, block, flags, insecure) => {
  expect(resolve({ ...ENV, ...env }, block, flags).trust.insecure).toBe(insecure);
});

test.each([
  ["pve.test", ["https://pve.test:8006"]],
  ["pve.test:443", ["https://pve.test"]],
  ["[2001:db8::1]", ["https://[2001:db8::1]:8006"]],
  ["https://pve.test", ["https://pve.test"]],
  ["https://pve.test:8006/#v1:0:18", ["https://pve.test:8006"]],
  ["https://gate.test/pve/api2/json/", ["https://gate.test/pve"]],
  ["a.test, b.test a.test", ["https://a.test:8006", "https://b.test:8006"]],
])("the endpoint %s", (TFPX_ENDPOINT, endpoints) => {
  expect(resolve({ ...ENV, TFPX_ENDPOINT }).endpoints).toEqual(endpoints);
});

test("trust settings are put in one form", () => {
  const { trust } = resolve({ ...ENV, TFPX_CA_FILE: "ca.pem", TFPX_FINGERPRINT: `${"ab".repeat(32)},sha256:${PIN}` });
  expect(trust).toEqual({ insecure: false, caFile: "/infra/ca.pem", fingerprints: [PIN, PIN] });
});

test.each([
  ["TFPX_API_TOKEN", "hunter2"],
  ["TFPX_API_TOKEN", "a@pve!t=hunter2\nx"],
  ["TFPX_ENDPOINT", "https://me:hunter2@pve.test"],
  ["TFPX_ENDPOINT", "ftp://hunter2"],
  ["TFPX_FINGERPRINT", "hunter2"],
  ["PM_HTTP_HEADERS", "hunter2"],
])("a bad %s is named and not quoted", (name, value) => {
  expect(() => resolve({ ...ENV, [name]: value })).toThrow(new RegExp(`^(?!.*hunter2).*${name}`, "s"));
});

test("an empty --endpoint does not fall back to another cluster", () => {
  expect(() => resolve(ENV, BLOCK, { endpoint: [""] })).toThrow("--endpoint is empty");
});

test("the key tells connections apart without their secrets", () => {
  const env = { PM_PROXY: "http://me:proxy-secret@proxy.test", PM_HTTP_HEADERS: "A,header-secret" };
  const same = telmate({
    pm_api_url: "https://block.test:8006/api2/json",
    pm_api_token_id: "block@pve!t",
    pm_api_token_secret: "block-secret",
  });
  const { key } = resolve(env, BLOCK);
  expect(key).toBe(resolve(env, same).key);
  expect(key).not.toBe(resolve({ ...env, TFPX_API_TOKEN: token("own") }, BLOCK).key);
  expect(key).not.toContain("secret");
});
