import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { temporaryTree } from "../support/tree.ts";
import { clientOf, clusterWith, connectVia, gateBefore, HOST, listening, usersProxy } from "./support.ts";

const version = (client) => client.send("GET", "/version");
const echoServer = () => listening(net.createServer((socket) => socket.pipe(socket)));

async function echoed(proxy, host) {
  const { socket } = await connectVia(proxy, host);
  socket.write("\x16\x03 any bytes");
  const [bytes] = await once(socket, "data");
  socket.destroy();
  return String(bytes);
}

async function plainGet(proxyUrl, url, headers = {}) {
  const { hostname: host, port, username, password } = new URL(proxyUrl);
  const all = { "proxy-authorization": `Basic ${btoa(`${username}:${password}`)}`, ...headers };
  const [response] = await once(http.get({ host, port, path: url, headers: all, agent: false }), "response");
  return { status: response.statusCode, body: await text(response) };
}

test("serves only those who know the run's secret, and leaves nothing behind", async () => {
  const cluster = await clusterWith();
  const [{ env, close }, other] = [await gateBefore(cluster), await gateBefore(cluster)];
  const { hostname, port } = new URL(env.HTTPS_PROXY);
  expect(hostname).toBe("127.0.0.1");
  for (const login of ["", "bpg:guess@", `bpg:${new URL(other.env.HTTPS_PROXY).password}@`]) {
    expect((await connectVia(`http://${login}127.0.0.1:${port}`, HOST)).status).toBe(407);
    expect((await plainGet(`http://${login}127.0.0.1:${port}`, cluster.endpoint)).status).toBe(407);
  }
  expect(readFileSync(env.SSL_CERT_FILE, "utf8")).not.toContain("PRIVATE KEY");
  await close();
  expect(existsSync(env.SSL_CERT_FILE)).toBe(false);
  await expect(connectVia(env.HTTPS_PROXY, HOST)).rejects.toThrow("ECONNREFUSED");
});

test("keeps PVE's reason phrases", async () => {
  const { bpg } = await gateBefore(await clusterWith());
  const phrase = "Configuration file 'nodes/alder/qemu-server/404.conf' does not exist";
  expect(await bpg.send("GET", "/nodes/alder/qemu/404/config")).toMatchObject({ status: 500, phrase });
  expect(await bpg.send("PUT", "/nodes/alder/qemu/404/config", { name: "x" })).toMatchObject({ status: 500, phrase });
});

test.each(["127.0.0.2:8006", "[::1]:8006"])("shows a certificate for the address %s", async (host) => {
  const { bpg } = await gateBefore(await clusterWith(), { host });
  expect((await version(bpg)).status).toBe(200);
});

describe("the cluster's certificate", () => {
  test.each([
    ["--ca-file", (file) => ({ flags: { caFile: file } })],
    ["--fingerprint", (_file, cluster) => ({ flags: { fingerprint: [cluster.fingerprintOf("cedar")] } })],
    ["SSL_CERT_FILE", (file) => ({ env: { SSL_CERT_FILE: file } })],
    ["SSL_CERT_DIR", (file) => ({ env: { SSL_CERT_DIR: `/no/such/directory:${join(file, "..")}` } })],
    ["PROXMOX_VE_INSECURE", () => ({ env: { PROXMOX_VE_INSECURE: "true" } })],
  ])("is accepted by %s", async (_name, settingsFor) => {
    const cluster = await clusterWith();
    const { flags, env } = settingsFor(join(temporaryTree({ "ca.pem": cluster.caPem }), "ca.pem"), cluster);
    const gate = await gateBefore(cluster, { flags: { insecure: undefined, ...flags }, env });
    expect((await version(gate.bpg)).status).toBe(200);
    if (env?.SSL_CERT_FILE) expect(readFileSync(gate.env.SSL_CERT_FILE, "utf8")).toContain(cluster.caPem);
  });

  test("is otherwise refused before any credential is sent", async () => {
    const cluster = await clusterWith();
    const { bpg, said } = await gateBefore(cluster, { flags: { insecure: undefined } });
    expect(await version(bpg)).toMatchObject({ status: 595, phrase: expect.stringContaining("is not trusted") });
    expect(await bpg.clone(100)).toMatch(/^595/);
    expect(cluster.requests).toEqual([]);
    expect(said).toEqual([expect.stringContaining("--ca-file")]);
    expect(said.join()).not.toContain(cluster.token.split("=")[1]);
  });
});

describe("failover", () => {
  async function twoEndpoints() {
    const cluster = await clusterWith();
    const endpoint = ["birch", "cedar"].map((node) => cluster.endpointOf(node));
    return { cluster, ...(await gateBefore(cluster, { flags: { endpoint } })) };
  }

  test("takes reads, writes and uploads to the next endpoint", async () => {
    for (const kind of ["read", "write", "upload"]) {
      const { cluster, bpg, said } = await twoEndpoints();
      await version(bpg);
      cluster.setOffline("birch");
      if (kind === "read") expect((await version(bpg)).status).toBe(200);
      if (kind === "write") expect(await bpg.clone(100)).toBe("OK");
      if (kind === "upload") {
        const body = 'name="content"\r\n\r\niso\r\nfilename="a.iso"';
        const request = await bpg.open("POST", "/nodes/alder/storage/local/upload", {
          "content-type": "multipart/form-data",
        });
        await once(request.end(body), "response");
        expect(cluster.requests.at(-1)).toMatchObject({ via: "cedar", params: { size: body.length } });
      }
      expect(said.join()).toContain(`requests now go to ${cluster.endpointOf("cedar")}`);
    }
  });

  test("leaves an endpoint that says nothing", async () => {
    const { cluster, bpg } = await twoEndpoints();
    cluster.setOffline("birch", { silent: true });
    expect((await bpg.send("GET", "/cluster/nextid")).data).toBe("100");
  });

  test("never repeats a write that was sent, and gives its client no status to retry on", async () => {
    const { cluster, bpg } = await twoEndpoints();
    cluster.inject({ path: /clone$/, times: 1, reset: true, carriedOut: true });
    await expect(bpg.clone(100)).rejects.toThrow("socket hang up");
    expect(cluster.requests.filter(({ method }) => method === "POST")).toHaveLength(1);
    expect(await bpg.clone(101)).toBe("OK");
  });

  test("answers 595, and not 404, when every endpoint is down", async () => {
    const { cluster, bpg } = await twoEndpoints();
    for (const node of cluster.nodes) cluster.setOffline(node);
    expect((await version(bpg)).status).toBe(595);
  });

  test("does not send a second host's requests to the first one's cluster", async () => {
    const cluster = await clusterWith();
    const { bpg, env, said } = await gateBefore(cluster);
    await version(bpg);
    const other = clientOf({ proxy: env.HTTPS_PROXY, host: "other.localhost:8006", token: cluster.token });
    await expect(version(other)).rejects.toThrow("502");
    expect(said.join()).toContain("--endpoint can stand in for only one cluster");
  });
});

describe("other hosts", () => {
  test("are tunnelled untouched", async () => {
    const { env, gate } = await gateBefore(await clusterWith());
    expect(await echoed(env.HTTPS_PROXY, await echoServer())).toBe("\x16\x03 any bytes");
    expect(gate.requests).toBe(0);
  });

  test("that cannot be reached are their client's to report", async () => {
    const { env, said } = await gateBefore(await clusterWith());
    const server = net.createServer();
    const address = await listening(server);
    await once(server.close(), "close");
    expect([(await connectVia(env.HTTPS_PROXY, address)).status, said]).toEqual([502, []]);
  });

  test("go through the user's own proxy, with its login", async () => {
    const proxy = await usersProxy(Number((await echoServer()).split(":")[1]));
    const { env } = await gateBefore(await clusterWith(), {
      env: { https_proxy: `http://me:p%40ss@${proxy.address}` },
    });
    expect(await echoed(env.HTTPS_PROXY, "registry.test:443")).toBe("\x16\x03 any bytes");
    expect(proxy.asked).toEqual(["registry.test:443 me:p@ss"]);
  });

  test("keep their exceptions in plain HTTP once NO_PROXY has been cut", async () => {
    const proxy = await usersProxy(0);
    const backend = await listening(http.createServer((request, response) => response.end(`direct ${request.url}`)));
    const { env } = await gateBefore(await clusterWith(), {
      env: { HTTP_PROXY: `http://${proxy.address}`, no_proxy: ".corp,localhost" },
    });
    expect(env.no_proxy).toBe("localhost");
    expect((await plainGet(env.HTTP_PROXY, `http://${backend}/state?id=1`)).body).toBe("direct /state?id=1");
    expect((await plainGet(env.HTTP_PROXY, "http://backend.test/state")).body).toBe("from the proxy");
  });
});

test("reaches the cluster through the user's PM_PROXY", async () => {
  const cluster = await clusterWith();
  const proxy = await usersProxy(cluster.portOf("cedar"));
  const { telmate } = await gateBefore(cluster, { env: { PM_PROXY: `http://${proxy.address}` } });
  expect((await version(telmate)).status).toBe(200);
  expect(proxy.asked).toEqual([new URL(cluster.endpoint).host]);
});

test("takes Telmate's plain HTTP, and swaps a reverse proxy's path for the endpoint's", async () => {
  const cluster = await clusterWith();
  const { env } = await gateBefore(cluster);
  const headers = { authorization: `PVEAPIToken=${cluster.token}` };
  expect(await plainGet(env.PM_PROXY, `http://${HOST}/pve/api2/json/cluster/nextid`, headers)).toEqual({
    status: 200,
    body: '{"data":"100"}',
  });
});
