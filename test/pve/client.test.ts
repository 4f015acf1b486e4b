import http from "node:http";
import net from "node:net";
import { describe, expect, test } from "vitest";
import * as z from "zod/mini";
import { PveError, UnreachableError } from "../../src/pve/errors.ts";
import { upidSchema, waitForTask } from "../../src/pve/tasks.ts";
import { clientFor, clusterFor, failureOf, listen } from "./support.ts";

const version = (client) => client.get(["version"], z.object({ release: z.string() }));
const paths = (cluster) => cluster.requests.map(({ method, path }) => `${method} ${path}`);
const passwordOf = ({ username, password }) => ({ PM_USER: username, PM_PASS: password });

/** A plain server that records what arrives, for what the simulator would decode. */
async function recorder(cluster, answer, options = {}) {
  const seen = [];
  const server = http.createServer(async (request, response) => {
    const { method, url, headers } = request;
    seen.push({ method, url, headers, body: Buffer.concat(await request.toArray()).toString() });
    response.end(JSON.stringify({ data: answer(seen.length) }));
  });
  const endpoint = [`http://127.0.0.1:${await listen(server)}/pve`];
  return { seen, client: clientFor(cluster, { flags: { endpoint }, ...options }) };
}

describe("logging in", () => {
  test("a password is sent once, however many requests wait for it", async () => {
    const cluster = await clusterFor();
    const client = clientFor(cluster, { env: passwordOf(cluster) });
    await Promise.all([version(client), version(client)]);
    expect(paths(cluster)).toEqual(["POST /access/ticket", "GET /version", "GET /version"]);
  });

  test("a ticket works until it expires", async () => {
    const cluster = await clusterFor();
    const { username, password } = cluster;
    const { ticket } = await clientFor(cluster).post(["access", "ticket"], z.any(), { username, password });
    const client = clientFor(cluster, { env: { PROXMOX_VE_AUTH_TICKET: ticket } });
    expect((await version(client)).release).toMatch(/^8/);
    cluster.expireTickets();
    expect((await failureOf(version(client))).text).toMatch(/401[\s\S]*two hours/);
  });

  test("a second factor points to tokens", async () => {
    const cluster = await clusterFor();
    const user = { username: "ann@pve", password: "correct horse" };
    cluster.addUser({ ...user, totp: "123456" });
    const { text } = await failureOf(version(clientFor(cluster, { env: passwordOf(user) })));
    expect(text).toMatch(/ann@pve logs in with a second factor[\s\S]*TFPX_API_TOKEN/);
  });

  test("a wrong password is not tried again, here or elsewhere", async () => {
    const cluster = await clusterFor();
    const flags = { endpoint: cluster.nodes.map(cluster.endpointOf) };
    const client = clientFor(cluster, { flags, env: passwordOf({ ...cluster, password: "not the password" }) });
    await failureOf(version(client));
    expect((await failureOf(version(client))).text).toMatch(/401[\s\S]*realm/);
    expect(cluster.requests).toHaveLength(1);
  });

  test("a wrong token is named without its secret, even if the server quotes it", async () => {
    const cluster = await clusterFor();
    cluster.inject({ status: 401, reason: "no such token ci@pve!x=0123456789abcdef" });
    const error = await failureOf(
      version(clientFor(cluster, { env: { TFPX_API_TOKEN: "ci@pve!x=0123456789abcdef" } })),
    );
    expect(error.text).toContain("the token ci@pve!x,");
    expect(error.text).not.toContain("0123456789");
  });
});

describe("requests", () => {
  test("names and values stay text", async () => {
    const { seen, client } = await recorder(await clusterFor(), () => null);
    await client.get(["storage", "a/b?c#d é"], z.null(), { q: "x&y=z", on: true, unset: undefined });
    await client.put(["config"], z.null(), { scsi0: "ceph:8,ssd=1", n: "é" });
    await client.post(["guest", 100], z.null(), { purge: false });
    expect(seen.map(({ method, url, body }) => [method, url, body])).toEqual([
      ["GET", "/pve/api2/json/storage/a%2Fb%3Fc%23d%20%C3%A9?q=x%26y%3Dz&on=1", ""],
      ["PUT", "/pve/api2/json/config", "scsi0=ceph%3A8%2Cssd%3D1&n=%C3%A9"],
      ["POST", "/pve/api2/json/guest/100", "purge=0"],
    ]);
    expect(seen.filter(({ headers }) => headers["transfer-encoding"])).toEqual([]);
  });

  test.each(["", ".", ".."])("the segment %j is refused", async (segment) => {
    const cluster = await clusterFor();
    await expect(clientFor(cluster).put(["pools", segment], z.null())).rejects.toThrow("not a path of the API");
    expect(cluster.requests).toEqual([]);
  });

  test("a write carries the CSRF token and the extra headers", async () => {
    const env = { PM_USER: "a@pve", PM_PASS: "b", PM_HTTP_HEADERS: "X-Gate,open" };
    const { seen, client } = await recorder(await clusterFor(), () => ({ ticket: "T", CSRFPreventionToken: "C" }), {
      env,
    });
    await client.post(["x"], z.any());
    expect(seen[0].headers["x-gate"]).toBe("open");
    expect(seen[1].headers).toMatchObject({
      cookie: "PVEAuthCookie=T",
      csrfpreventiontoken: "C",
      "content-length": "0",
    });
  });
});

describe("refusals", () => {
  test.each([7, 8, 9])("PVE %i's own words are passed on", async (release) => {
    const client = clientFor(await clusterFor({ version: release }));
    const error = await failureOf(client.get(["nodes", "alder", "qemu", 999, "config"], z.any()));
    expect(error).toBeInstanceOf(PveError);
    expect(error).toMatchObject({
      status: 500,
      reason: "Configuration file 'nodes/alder/qemu-server/999.conf' does not exist",
    });
  });

  test.each([
    [200, "<!DOCTYPE html><title>Sign in</title>", /HTML page \("Sign in"\)[\s\S]*let \/api2\/json through/],
    [302, "", /302[\s\S]*login page/],
    [403, "<html>Forbidden</html>", /403[\s\S]*reverse proxy/],
    [502, "<html>Bad Gateway</html>", /502[\s\S]*cannot reach its node/],
    [200, '{"ok":true}', /not the Proxmox VE API/],
  ])("a %i from something else says so", async (status, body, expected) => {
    const cluster = await clusterFor();
    cluster.inject({ status, body });
    expect((await failureOf(version(clientFor(cluster)))).text).toMatch(expected);
  });

  test("a reply of another shape names the place", async () => {
    const cluster = await clusterFor();
    cluster.inject({ data: { release: [] } });
    await expect(version(clientFor(cluster))).rejects.toThrow("at data.release");
  });
});

describe("failures", () => {
  test("a read is repeated after a reset, and a write is not", async () => {
    const cluster = await clusterFor();
    const client = clientFor(cluster, { flags: { endpoint: cluster.nodes.map(cluster.endpointOf) } });
    cluster.inject({ reset: true, times: 2 });
    await version(client);
    cluster.inject({ reset: true });
    expect((await failureOf(client.post(["pools"], z.any()))).text).toContain("may have been carried out");
    expect(cluster.requests.map(({ method, via }) => `${method} ${via}`)).toEqual([
      ...Array(3).fill("GET alder"),
      "POST alder",
    ]);
  });

  test("the next endpoint takes over from dead and silent ones, and is kept", async () => {
    const cluster = await clusterFor();
    cluster.setOffline("alder");
    cluster.setOffline("birch", { silent: true });
    const client = clientFor(cluster, { flags: { endpoint: cluster.nodes.map(cluster.endpointOf) }, timeoutMs: 1500 });
    await version(client);
    expect(client.endpoint).toBe(cluster.endpointOf("cedar"));
  });

  test("a write that was never sent goes to the next endpoint", async () => {
    const cluster = await clusterFor();
    cluster.setOffline("alder");
    cluster.inject({ method: "PUT", data: null });
    await clientFor(cluster, { flags: { endpoint: cluster.nodes.map(cluster.endpointOf) } }).put(["pools"], z.null());
    expect(cluster.requests.map(({ via }) => via)).toEqual(["birch"]);
  });

  test("when none answers, each is listed", async () => {
    const cluster = await clusterFor();
    cluster.setOffline("alder");
    const plain = `https://127.0.0.1:${await listen(http.createServer())}`;
    const { text } = await failureOf(
      version(clientFor(cluster, { flags: { endpoint: [cluster.endpointOf("alder"), plain] } })),
    );
    expect(text).toContain(`${cluster.endpointOf("alder")}: connection closed`);
    expect(text).toContain(`${plain}: the port does not speak TLS`);
  });

  test.each([{ timeoutMs: 300 }])("%j ends a reply that never comes", async (limit) => {
    const cluster = await clusterFor();
    cluster.inject({ hang: true });
    const error = await failureOf(version(clientFor(cluster, limit)));
    expect(error).toBeInstanceOf(UnreachableError);
    expect(error.message).toContain("timed out");
  });

  test("reads share a connection, and each write gets a new one", async () => {
    const ports = [];
    const server = http.createServer((request, response) => {
      ports.push(request.socket.remotePort);
      response.end('{"data":null}');
    });
    const client = clientFor(await clusterFor(), { flags: { endpoint: [`http://127.0.0.1:${await listen(server)}`] } });
    for (const method of ["get", "get", "post", "put", "post", "get"]) await client[method](["x"], z.null());
    expect(ports.map((port) => ports.indexOf(port))).toEqual([0, 0, 2, 3, 4, 0]);
  });

  test("more reads than connections all end when the node is down", async () => {
    const cluster = await clusterFor();
    cluster.setOffline("cedar");
    const client = clientFor(cluster);
    const errors = await Promise.all(Array.from({ length: 12 }, () => failureOf(version(client))));
    expect(errors.map(({ delivery }) => delivery)).toEqual(Array(12).fill("unsent"));
  });

  test.each([
    ["stops half-way", (response) => response.write('{"data":'), "timed out"],
    ["is cut off", (response) => response.write('{"data":', () => response.destroy()), "connection closed"],
  ])("a reply that %s is no answer", async (_name, answer, cause) => {
    const server = http.createServer((_request, response) => answer(response));
    const flags = { endpoint: [`http://127.0.0.1:${await listen(server)}`] };
    await expect(version(clientFor(await clusterFor(), { flags, timeoutMs: 1000 }))).rejects.toThrow(cause);
  });

  test("the timeout closes a connection that never shakes hands", async () => {
    const server = net.createServer();
    const closed = new Promise((resolve) => server.on("connection", (socket) => socket.resume().on("close", resolve)));
    const flags = { endpoint: [`https://127.0.0.1:${await listen(server)}`] };
    await expect(version(clientFor(await clusterFor(), { flags, timeoutMs: 200 }))).rejects.toThrow("timed out");
    await closed;
  });
});

describe("tasks", () => {
  const upid = upidSchema.parse("UPID:birch:00001:00002:00003:resize:100:root@pam!t:");
  const ending = (exitstatus) => (count) => (count < 3 ? { status: "running" } : { status: "stopped", exitstatus });

  test.each(["OK", "WARNINGS: 2"])("%s is success, asked of the task's own node", async (exit) => {
    const { seen, client } = await recorder(await clusterFor(), ending(exit));
    await waitForTask(client, upid, 60_000);
    expect(seen.map(({ url }) => decodeURIComponent(url))).toEqual(
      Array(3).fill(`/pve/api2/json/nodes/birch/tasks/${upid}/status`),
    );
  });

  test("anything else is the task's error", async () => {
    const { client } = await recorder(await clusterFor(), ending("shrinking disks is not supported"));
    const error = await failureOf(waitForTask(client, upid, 60_000));
    expect(error.message).toBe(`the task ${upid} failed: shrinking disks is not supported`);
  });

  test("a task that outlasts the wait is left running", async () => {
    const { client } = await recorder(await clusterFor(), () => ({ status: "running" }));
    expect((await failureOf(waitForTask(client, upid, 0))).text).toMatch(/still running[\s\S]*not been stopped/);
  });
});
