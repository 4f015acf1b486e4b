import http from "node:http";
import net from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readCluster } from "../../src/pve/cluster.ts";
import { proxyFor } from "../../src/pve/transport/proxy.ts";
import { temporaryTree } from "../support/tree.ts";
import { clientFor, clusterFor, failureOf, listen } from "./support.ts";

const fileWith = (text) => join(temporaryTree({ "ca.pem": text }), "ca.pem");
const unpinned = (cluster, flags, env) =>
  clientFor(cluster, { flags: { fingerprint: [], ...flags }, env: { TFPX_API_TOKEN: cluster.token, ...env } });

describe("trust", () => {
  test("an unknown certificate shows its fingerprint, and is told nothing", async () => {
    const cluster = await clusterFor();
    const { text } = await failureOf(readCluster(unpinned(cluster)));
    expect(text).toContain(cluster.fingerprintOf("cedar"));
    expect(text).toMatch(/--ca-file.*--fingerprint.*--insecure/);
    expect(cluster.requests).toEqual([]);
  });

  test("another node's fingerprint is not enough, and the password stays home", async () => {
    const cluster = await clusterFor();
    const env = { PM_USER: cluster.username, PM_PASS: cluster.password, PM_TLS_INSECURE: "true" };
    const client = clientFor(cluster, { env, flags: { fingerprint: [cluster.fingerprintOf("alder")] } });
    await expect(readCluster(client)).rejects.toThrow("matches no fingerprint");
    expect(cluster.requests).toEqual([]);
  });

  test("a CA file, SSL_CERT_FILE and --insecure each suffice", async () => {
    const cluster = await clusterFor();
    const windows = fileWith(`\ufeff${cluster.caPem.trim().replaceAll("\n", "\r\n")}`);
    for (const client of [
      unpinned(cluster, { caFile: fileWith(cluster.caPem) }),
      unpinned(cluster, { caFile: windows }),
      unpinned(cluster, {}, { SSL_CERT_FILE: fileWith(cluster.caPem) }),
      unpinned(cluster, { insecure: true }),
    ]) {
      expect((await readCluster(client)).nodes.size).toBe(3);
    }
  });

  test("the CA does not vouch for another name", async () => {
    const cluster = await clusterFor({ certificateNames: ["pve.test"] });
    await expect(readCluster(unpinned(cluster, { caFile: fileWith(cluster.caPem) }))).rejects.toThrow(
      "not issued for 127.0.0.1",
    );
  });

  test("a CA file that is missing or is something else is named", async () => {
    const cluster = await clusterFor();
    const caFile = fileWith("hello");
    await expect(readCluster(unpinned(cluster, { caFile }))).rejects.toThrow("ca.pem: holds no PEM certificate");
    await expect(readCluster(unpinned(cluster, { caFile: `${caFile}x` }))).rejects.toThrow("ca.pemx: no such CA file");
  });
});

describe("proxies", () => {
  /** Tunnels to the cluster whatever host is asked for, given the login `me:p@ss`. */
  async function proxyTo(cluster) {
    const asked = [];
    const server = http.createServer().on("connect", ({ url, headers }, socket) => {
      asked.push(url);
      if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`) return socket.end("HTTP/1.1 407 Who\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const upstream = net.connect(cluster.portOf("cedar"), "127.0.0.1").on("error", () => {});
      return socket.pipe(upstream).pipe(socket);
    });
    return { asked, address: `127.0.0.1:${await listen(server)}` };
  }

  test("HTTPS_PROXY carries one verified tunnel", async () => {
    const cluster = await clusterFor({ certificateNames: ["pve.test"] });
    const { asked, address } = await proxyTo(cluster);
    const flags = { endpoint: ["pve.test"], caFile: fileWith(cluster.caPem) };
    expect((await readCluster(unpinned(cluster, flags, { HTTPS_PROXY: `http://me:p%40ss@${address}` }))).quorate).toBe(
      true,
    );
    expect(asked).toEqual(["pve.test:8006"]);
  });

  test("a refusal names the proxy but not its password", async () => {
    const cluster = await clusterFor();
    const { address } = await proxyTo(cluster);
    const { text } = await failureOf(readCluster(unpinned(cluster, {}, { PM_PROXY: `http://me:hunter2@${address}` })));
    expect(text).toContain(`through the proxy ${address}: the proxy wants a login`);
    expect(text).not.toContain("hunter2");
  });

  test.each([
    ["pve.lab.test", "", true],
    ["pve.lab.test", "*", false],
    ["pve.lab.test", "other, LAB.test", false],
    ["pve.lab.test", ".lab.test", false],
    ["pve.lab.test", "*.lab.test", false],
    ["pve.lab.test", "b.test", true],
    ["pve.lab.test", "pve.lab.test:8006", false],
    ["pve.lab.test", "pve.lab.test:443", true],
    ["192.0.2.7", "192.0.2.0/24", false],
    ["192.0.2.7", "192.0.2.8/29,2.7,192.0.2.0/99", true],
    ["[2001:db8::7]", "2001:db8::/32", false],
    ["[2001:db8::7]", "[2001:db8::7]:8006", false],
    ["localhost", "", false],
    ["127.0.0.2", "", false],
    ["[::1]", "", false],
  ])("%s with NO_PROXY=%s: proxied is %s", (host, no_proxy, isProxied) => {
    const proxy = proxyFor(new URL(`https://${host}:8006`), undefined, { https_proxy: "proxy.test:3128", no_proxy });
    expect(proxy?.origin).toBe(isProxied ? "http://proxy.test:3128" : undefined);
  });

  test("SOCKS is refused by name", () => {
    expect(() => proxyFor(new URL("https://pve.test"), undefined, { HTTPS_PROXY: "socks5://proxy.test" })).toThrow(
      "HTTPS_PROXY is not",
    );
  });
});
