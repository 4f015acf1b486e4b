import { setTimeout as sleep } from "node:timers/promises";
import { Agent, ProxyAgent, request } from "undici";

const PATIENCE_MS = 10 * 60_000;

/** Asks until the answer is truthy, and returns it. */
export async function until(what, ask, signal?) {
  const end = Date.now() + PATIENCE_MS;
  for (let pause = 50; Date.now() < end; pause = Math.min(pause * 2, 1000)) {
    const answer = await ask();
    if (answer) return answer;
    await sleep(pause, undefined, { signal });
  }
  throw new Error(`waited ten minutes in vain for ${what}`);
}

/** The suite's own client. It shares no code with tfpx's, so a fault there cannot hide itself. */
export function connect({ endpoint, token, ca, insecure, proxy }) {
  const tls = { ca, rejectUnauthorized: !insecure };
  // PVE closes an idle connection after 5 s, and a write must not be lost to that.
  const idle = { keepAliveTimeout: 1000 };
  const dispatcher = proxy
    ? new ProxyAgent({ uri: proxy, requestTls: tls, ...idle })
    : new Agent({ connect: tls, ...idle });

  async function send(method, path, parameters = {}) {
    const form = String(new URLSearchParams(parameters));
    const hasBody = method === "POST" || method === "PUT";
    const reply = await request(`${endpoint}/api2/json${path}${form && !hasBody ? `?${form}` : ""}`, {
      method,
      dispatcher,
      headers: {
        authorization: `PVEAPIToken=${token}`,
        ...(hasBody && { "content-type": "application/x-www-form-urlencoded" }),
      },
      body: hasBody ? form : undefined,
    });
    const text = await reply.body.text();
    if (reply.statusCode === 200) return JSON.parse(text).data;
    const error = new Error(`${method} ${path}: ${reply.statusCode} ${reply.statusText} ${text}`.trim());
    throw Object.assign(error, { status: reply.statusCode });
  }

  const get = (path, parameters?) => send("GET", path, parameters);

  /** Resolves when the write, and its task if it has one, has ended well. */
  async function write(method, path, parameters?) {
    const upid = await send(method, path, parameters);
    if (!String(upid).startsWith("UPID:")) return;
    const task = `/nodes/${upid.split(":")[1]}/tasks/${encodeURIComponent(upid)}/status`;
    const outcome = await until(upid, async () => (await get(task)).exitstatus);
    if (!/^(OK|WARNINGS)/.test(outcome)) throw new Error(`${method} ${path}: ${outcome}`);
  }

  return { get, write };
}
