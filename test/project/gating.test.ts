import { expect, test } from "vitest";
import { Router } from "../../src/gate/proxy/router.ts";
import { proxyVariables } from "../../src/gate/setup/environment.ts";
import { survey } from "../../src/project/gating.ts";
import { Project } from "../../src/project/project.ts";
import { BPG, requirementsOf, TELMATE, TELMATE_2 } from "../providers-live/support/providers.ts";
import { temporaryTree } from "../support/tree.ts";

function surveyOf(provider, body, { env = {}, connection = {}, platform = "linux", more = "" } = {}) {
  const directory = temporaryTree({
    "versions.tf": requirementsOf(provider),
    "main.tf": `provider "proxmox" {\n${body}\n}\n${more}`,
  });
  const options = { directory, cwd: directory, env, variables: [], connection };
  return survey(options, [new Project(options)], { platform });
}

const NAMED = 'endpoint = "https://pve.corp:8006"';
const listener = { urlFor: (user) => `http://${user}:secret@127.0.0.1:1` };

test.each([
  ["an old bpg", { ...BPG, version: "0.38.0" }, NAMED, {}, "before 0.39"],
  ["localhost", BPG, 'endpoint = "https://localhost:8006"', {}, "no proxy for localhost (endpoint at"],
  ["a loopback address", BPG, "", { env: { PROXMOX_VE_ENDPOINT: "https://127.1.2.3:8006" } }, "(PROXMOX_VE_ENDPOINT)"],
  ["IPv6 loopback", BPG, 'endpoint = "https://[::1]:8006"', {}, "no proxy for [::1]"],
  ["pm_proxy_server", TELMATE, 'pm_proxy_server = "http://proxy:3128"', {}, "pm_proxy_server"],
  ["verified TLS on macOS", BPG, NAMED, { platform: "darwin", connection: { insecure: true } }, "macOS"],
  ["verified TLS on Windows", TELMATE, "", { platform: "win32" }, "Windows"],
  ["a cloud block", BPG, NAMED, { more: "terraform {\n cloud {}\n}" }, "remote execution"],
  ["a SOCKS proxy", BPG, NAMED, { env: { HTTPS_PROXY: "socks5://proxy:1080" } }, "HTTPS_PROXY is not an http"],
])("%s is an obstacle", (_name, provider, body, options, cause) => {
  expect(surveyOf(provider, body, options).obstacles).toMatchObject([
    { code: "not-gated", message: expect.stringContaining(cause), cures: [{ text: expect.any(String) }] },
  ]);
});

test.each([
  ["a name that may resolve to loopback", BPG, 'endpoint = "https://pve.localhost:8006"', {}],
  ["Telmate on loopback", TELMATE, 'pm_api_url = "https://127.0.0.1:8006/api2/json"', {}],
  ["macOS without verification", BPG, `${NAMED}\ninsecure = true`, { platform: "darwin" }],
  ["macOS with a Telmate that does not verify by default", TELMATE_2, "", { platform: "darwin" }],
  [
    "a cloud block run locally",
    BPG,
    NAMED,
    { more: "terraform {\n cloud {}\n}", env: { TF_FORCE_LOCAL_BACKEND: "1" } },
  ],
])("%s is none", (_name, provider, body, options) => {
  expect(surveyOf(provider, body, options)).toMatchObject({ obstacles: [], routes: [{ provider: provider.name }] });
});

test("--ca-file makes the gate verify for a provider that does not", () => {
  const { routes } = surveyOf(BPG, `${NAMED}\ninsecure = true`, { connection: { caFile: "/ca.pem" } });
  expect(routes[0].trust).toMatchObject({ insecure: false, caFile: "/ca.pem" });
});

test("only the exceptions that hide the cluster leave either spelling of NO_PROXY", () => {
  const env = { NO_PROXY: "git.lab, .corp", no_proxy: "pve.corp:8006,10.0.0.0/8" };
  const proxy = listener.urlFor("bpg");
  expect(proxyVariables(surveyOf(BPG, NAMED), listener, env)).toEqual({
    HTTPS_PROXY: proxy,
    https_proxy: proxy,
    NO_PROXY: "git.lab",
    no_proxy: "10.0.0.0/8",
  });
  expect(proxyVariables(surveyOf(TELMATE, ""), listener, env)).toEqual({ PM_PROXY: listener.urlFor("telmate") });
});

test("another host on PVE's port is taken only while the endpoint is unknown, and that is said", () => {
  const isTaken = (found, url) => new Router(found).destinationOf("bpg", new URL(url)) !== undefined;
  const unknown = surveyOf(BPG, "endpoint = data.external.pve.result.url", { more: 'data "external" "pve" {}' });
  expect([isTaken(unknown, "https://other:8006"), isTaken(unknown, "https://other")]).toEqual([true, false]);
  expect(unknown.notes).toEqual([expect.stringContaining("not known before the run")]);
  expect(isTaken(surveyOf(BPG, NAMED), "https://other:8006")).toBe(false);
});

test("finds pm_parallel, or the default of the version", () => {
  const limits = [surveyOf(TELMATE, ""), surveyOf(TELMATE_2, ""), surveyOf(TELMATE, "pm_parallel = 7")];
  expect(limits.map(({ throttles }) => throttles[0].limit)).toEqual([1, 4, 7]);
});
