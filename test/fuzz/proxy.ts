// Raw bytes to a real gate, behind which a server of the test's own notes what arrives.
import https from "node:https";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import tls from "node:tls";
import fc from "fast-check";
import { expect, onTestFinished, vi } from "vitest";
import { createAuthority } from "../../src/gate/certificates.ts";
import { connectVia, gateBefore, HOST, listening } from "../gate/support.ts";
import { spliced, splices } from "./mutations.ts";

const GUEST = "/api2/json/nodes/alder/qemu";
const REQUESTS = [
  ["GET", "/api2/json/version"],
  ["GET", "/api2/json/cluster/nextid?vmid=101"],
  ["GET", "/api2/json/nodes/alder/tasks/UPID%3Aalder%3A1%3A2%3A3%3Aqmclone%3A9000%3Aroot@pam%3A/status"],
  ["POST", GUEST, "vmid=101&scsi0=ceph%3A8%2Cimport-from%3Dlocal%3Aa.raw&ide2=ceph%3Acloudinit"],
  ["POST", `${GUEST}/9000/clone`, "newid=101&full=1&storage=ceph"],
  ["POST", `${GUEST}/9000/clone`, '{"newid":101,"full":true}'],
  ["PUT", `${GUEST}/101/config`, "delete=scsi1,unused0&scsi2=ceph:4"],
  ["PUT", `${GUEST}/101/resize`, "disk=scsi0&size=9G"],
  ["POST", `${GUEST}/101/migrate`, "target=birch&targetstorage=a:b,c"],
  ["POST", `${GUEST}/101/status/start`],
  ["DELETE", `${GUEST}/101?purge=1`],
];
const WORDS = ["%2F", "%00", "%E0", "&", "?", "//", "/../", "/api2/", "&newid=", "&scsi0=", "&storage=", "101"];
const HEADERS = ["Transfer-Encoding: chunked", "Content-Length: 3", "Expect: 100-continue", "Upgrade: h2c"];
const FRAMING = [...HEADERS, "Connection: upgrade", "Host: a", "Trailer: a", "0\r\n"].map((line) => `\r\n${line}`);

const request = fc.record({
  sample: fc.constantFrom(...REQUESTS),
  provider: fc.constantFrom("HTTPS_PROXY", "PM_PROXY"),
  isTunnelled: fc.boolean(),
  path: splices(WORDS, { longest: 100 }),
  form: splices(WORDS),
});

/** A fault in the gate must not make this test reach anything but its own two servers. */
function confineTo(ports) {
  const strays = [];
  const { connect } = net;
  const spy = vi.spyOn(net, "connect").mockImplementation((options) => {
    if (options.host === "127.0.0.1" && ports.includes(Number(options.port))) return connect(options);
    strays.push(`${options.host}:${options.port}`);
    throw new Error("not a server of this test");
  });
  onTestFinished(() => spy.mockRestore());
  return strays;
}

async function openGate() {
  const arrived = [];
  const certificate = await (await createAuthority("upstream")).issue(["127.0.0.1"]);
  const upstream = https.createServer(certificate, async (incoming, response) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (body) arrived.push({ method, url, headers, body });
    response.end(JSON.stringify({ data: url.includes("nextid") ? "101" : null }));
  });
  const address = await listening(upstream);
  onTestFinished(() => upstream.closeAllConnections());
  const { env, said, bpg } = await gateBefore({ endpoint: `https://${address}`, token: "a@pve!b=c" });
  const port = Number(new URL(env.HTTPS_PROXY).port);
  const strays = confineTo([port, upstream.address().port]);
  const secureContext = tls.createSecureContext();

  /** Resolves to the gate's answer, once it has closed the connection. `head` gets what only a proxy is told. */
  async function send({ provider, isTunnelled, knowsSecret = true }, write, { hangsUp = false } = {}) {
    const { username, password } = new URL(env[provider]);
    const login = `\r\nProxy-Authorization: Basic ${btoa(`${username}:${knowsSecret ? password : "guess"}`)}`;
    const socket = isTunnelled
      ? tls.connect({
          socket: (await connectVia(env[provider], HOST)).socket,
          secureContext,
          rejectUnauthorized: false,
        })
      : net.connect({ host: "127.0.0.1", port });
    let answer = "";
    socket.on("error", () => {}).on("data", (bytes) => (answer += bytes.toString("latin1")));
    socket[hangsUp ? "end" : "write"](isTunnelled ? write("", "") : write(`http://${HOST}`, login));
    await new Promise((resolve) => socket.once("close", resolve));
    return answer;
  }

  function expectUnharmed() {
    expect(said.filter((line) => line.includes("met a fault"))).toEqual([]);
    expect(strays).toEqual([]);
    expect(arrived.filter(({ headers }) => "proxy-authorization" in headers)).toEqual([]);
    said.length = 0;
    arrived.length = 0;
  }
  return { arrived, send, expectUnharmed, bpg };
}

const lineOf = (method, origin, target) => `${method} ${origin}${target}`;

function headersOf(body, login) {
  const type = body[0] === "{".charCodeAt(0) ? "json" : "x-www-form-urlencoded";
  return ` HTTP/1.1\r\nHost: ${HOST}${login}\r\nConnection: close\r\nContent-Type: application/${type}\r\nContent-Length: ${body.length}`;
}

async function wellFormed() {
  const { arrived, send, expectUnharmed } = await openGate();
  async function check({ sample: [method, path, form = ""], ...each }) {
    const target = `/api2/${spliced(path.slice("/api2/".length), each.path).replace(/[^!-~]/g, "~")}`;
    const body = Buffer.from(method === "GET" ? "" : spliced(form, each.form));
    const answer = await send(each, (origin, login) =>
      Buffer.concat([Buffer.from(`${lineOf(method, origin, target)}${headersOf(body, login)}\r\n\r\n`), body]),
    );
    const writes = arrived.filter((one) => one.method !== "GET").map((one) => [one.method, one.url, one.body]);
    const status = /^HTTP\/1\.1 (\d+)/.exec(answer)?.[1];
    // Node's parser refuses a head of more than 16 KiB, and the gate a VMID that it has given to another guest.
    expect(status).toMatch(method === "GET" ? /^(200|400|431)$/ : /^(200|431)$/);
    expect(writes).toEqual(method === "GET" || status === "431" ? [] : [[method, target, body]]);
    expectUnharmed();
    return `answered ${status}`;
  }
  return [request, check];
}

async function malformed() {
  const { arrived, send, expectUnharmed, bpg } = await openGate();
  const more = fc.record({
    torn: splices(FRAMING, { minLength: 1 }),
    knowsSecret: fc.boolean(),
    connects: fc.boolean(),
  });
  async function check([{ sample, ...each }, { torn, knowsSecret, connects }]) {
    const [method, path, form = ""] = sample;
    const isStranger = !knowsSecret && !each.isTunnelled;
    // The host stays whole, so that no request names another.
    const write = (origin, login) =>
      (connects ? `CONNECT ${HOST} ` : lineOf(method, origin, "/")) +
      spliced(`${connects ? "" : path.slice(1)}${headersOf(Buffer.from(form), login)}\r\n\r\n${form}`, torn);
    arrived.length = 0;
    const answer = await send({ ...each, knowsSecret }, write, { hangsUp: true });
    expect(answer).toMatch(/^(HTTP\/1\.1 \d{3} |$)/);
    if (isStranger) expect(answer).toMatch(/^(HTTP\/1\.1 (100 Continue\r\n\r\nHTTP\/1\.1 )?4|$)/);
    // It waits for any lane that the request has left taken.
    expect(await bpg.clone(101, { storage: "ceph" })).toBe("OK");
    expectUnharmed();
    return `answered ${answer.slice(9, 12) || "nothing"}`;
  }
  return [fc.tuple(request, more), check];
}

export const PROXY_REQUESTS = {
  "a write with any path and form arrives once, as it was sent": { runs: 30, prepare: wellFormed },
  "after a malformed request, the next clone goes through": { runs: 20, prepare: malformed },
};
