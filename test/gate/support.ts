import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { onTestFinished } from "vitest";
import { withGate } from "../../src/gate/gate.ts";
import { parseCopies } from "../../src/gate/scheduling/copies.ts";
import { survey } from "../../src/project/gating.ts";
import { readText } from "../../src/support/files.ts";
import { startCluster } from "../simulator/index.ts";

/** What the clients ask for. Nothing looks it up: the gate is always given the simulator as its `--endpoint`. */
export const HOST = "pve.localhost:8006";

const QUICK = { pollMs: 10, lostAfterMs: 200, silentAfterMs: 500, haRoundsMs: 2_000, repeatPausesMs: [20, 20, 20, 20] };

export const TEMPLATE = {
  vmid: 9000,
  template: true,
  config: { scsi0: "ceph:8", scsi1: "ceph:4", ide2: "ceph:cloudinit" },
};

export async function clusterWith(options = {}) {
  const cluster = await startCluster({ guests: [TEMPLATE], ...options });
  onTestFinished(() => cluster.close());
  return cluster;
}

/** Resolves to the proxy's answer to `CONNECT host`, and the socket. */
export async function connectVia(proxyUrl, host) {
  const { hostname, port, username, password } = new URL(proxyUrl);
  const headers = username ? { "proxy-authorization": `Basic ${btoa(`${username}:${password}`)}` } : {};
  const request = http.request({ host: hostname, port, method: "CONNECT", path: host, headers, agent: false }).end();
  const [response, socket] = await once(request, "connect");
  return { status: response.statusCode, socket: socket.on("error", () => {}) };
}

/** A client that behaves as a provider does: through the proxy, verifying what it is shown. */
export function clientOf({ proxy, ca, token, host = HOST }) {
  const secureContext = tls.createSecureContext({ ca });
  async function open(method, path, headers, signal) {
    const { socket, status } = await connectVia(proxy, host);
    if (status !== 200) throw new Error(`the proxy answered ${status}`);
    const createConnection = () => tls.connect({ socket, secureContext, host: host.replace(/^\[|\]?:\d+$/g, "") });
    const all = { host, authorization: `PVEAPIToken=${token}`, ...headers };
    return http.request({ method, path: `/api2/json${path}`, headers: all, createConnection, signal });
  }
  async function send(method, path, params = {}, { signal } = {}) {
    const form = String(
      new URLSearchParams(Object.entries(params).flatMap(([key, value]) => [value].flat().map((each) => [key, each]))),
    );
    const hasBody = method === "POST" || method === "PUT";
    const headers = hasBody ? { "content-type": "application/x-www-form-urlencoded" } : {};
    const request = await open(method, hasBody || !form ? path : `${path}?${form}`, headers, signal);
    const [response] = await once(request.end(hasBody ? form : undefined), "response");
    const body = await text(response);
    return { status: response.statusCode, phrase: response.statusMessage, ...(body && JSON.parse(body)) };
  }
  /** Resolves to the task's exit status, to `OK` where there is no task, or to the refusal. */
  async function finish({ status, phrase, data }) {
    if (status !== 200) return `${status} ${phrase}`;
    if (!String(data).startsWith("UPID:")) return "OK";
    for (;;) {
      const poll = await send("GET", `/nodes/${data.split(":")[1]}/tasks/${data}/status`);
      if (poll.data?.status !== "running") return poll.data?.exitstatus ?? `${poll.status} ${poll.phrase}`;
      await sleep(40);
    }
  }
  const write = async (...request) => finish(await send(...request));
  const clone = (newid, { source = "alder/qemu/9000", ...params } = {}) =>
    write("POST", `/nodes/${source}/clone`, { newid, full: 1, ...params });
  return { open, send, finish, write, clone };
}

/** A gate before `cluster`, as `tfpx exec` opens it, until `close()` or the end of the test. It tunes only with `copies: []`. */
export async function gateBefore(
  cluster,
  { flags = {}, env = {}, copies = ["1"], limits = parseCopies(copies), host, interrupted } = {},
) {
  const connection = { endpoint: [cluster.endpoint], insecure: true, ...flags };
  const options = { connection, env, cwd: "/", directory: "/", variables: [] };
  const said = [];
  const closing = new AbortController();
  let closed = Promise.resolve();
  const opened = await new Promise((resolve, reject) => {
    const settings = { survey: survey(options, [], { isOpenEnded: true, platform: "linux" }), copies: limits, env };
    closed = withGate({ ...settings, interrupted, say: (line) => said.push(line), patience: QUICK }, (gate, env) => {
      resolve({ gate, env });
      return once(closing.signal, "abort");
    }).catch(reject);
  });
  const close = () => {
    closing.abort();
    return closed;
  };
  onTestFinished(close);
  const common = {
    ca: readText(opened.env.SSL_CERT_FILE, 8).split(/(?<=END CERTIFICATE-----\n)/)[0],
    token: cluster.token,
    host,
  };
  const [bpg, telmate] = [opened.env.HTTPS_PROXY, opened.env.PM_PROXY].map((proxy) => clientOf({ proxy, ...common }));
  return { ...opened, said, close, bpg, telmate };
}

export async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** A proxy of the user's own. It notes what it is asked for, and joins every `CONNECT` to `port` on loopback. */
export async function usersProxy(port) {
  const asked = [];
  const server = http.createServer((request, response) => {
    asked.push(request.url);
    response.end("from the proxy");
  });
  server.on("connect", (request, socket) => {
    asked.push(`${request.url} ${atob(request.headers["proxy-authorization"]?.slice(6) ?? "")}`.trim());
    const onward = net.connect(port, "127.0.0.1").on("error", () => socket.destroy());
    socket.on("error", () => onward.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  return { asked, address: await listening(server) };
}

export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
