import { BlockList, isIP } from "node:net";
import { unescape as decodePercent } from "node:querystring";
import { UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";

export interface Address {
  /** IPv6 without its brackets. */
  readonly host: string;
  readonly port: number;
}

export function addressOf(url: URL): Address {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port) || (url.protocol === "http:" ? 80 : 443),
  };
}

/** The proxy that stands before an endpoint, by the rules of Go's HTTP client, so that tfpx goes where the provider goes. */
export function proxyFor(endpoint: URL, configured: string | undefined, env: Environment): URL | undefined {
  if (configured) return parseProxy(configured, "the provider's proxy server");
  const proxy = env.HTTPS_PROXY || env.https_proxy;
  const address = addressOf(endpoint);
  const exceptions = ["localhost", "127.0.0.0/8", "::1", ...(env.NO_PROXY || env.no_proxy || "").split(/[\s,]+/)];
  if (!proxy || endpoint.protocol !== "https:") return undefined;
  return exceptions.some((exception) => covers(exception, address)) ? undefined : parseProxy(proxy, "HTTPS_PROXY");
}

export function proxyHeaders({ username, password }: URL): Record<string, string> {
  if (!username) return {};
  const login = Buffer.from(`${decodePercent(username)}:${decodePercent(password)}`);
  return { "proxy-authorization": `Basic ${login.toString("base64")}` };
}

function parseProxy(text: string, name: string): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new UserError(
    `${name} is not an http:// or https:// URL`,
    "Name an HTTP proxy, or forward the API's port and pass it as --endpoint. SOCKS is not supported.",
  );
}

function covers(exception: string, { host, port }: Address): boolean {
  if (exception === "*" || exception === host) return true;
  if (exception.includes("/")) return isInSubnet(host, exception);
  const [, name, onlyPort] = /^(?:\*?\.)?\[?(.+?)\]?(?::(\d+))?$/.exec(exception.toLowerCase()) ?? [];
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  return host === name || (!isIP(host) && host.endsWith(`.${name}`));
}

function isInSubnet(host: string, subnet: string): boolean {
  const [, network = "", prefix] = /^(.+)\/(\d+)$/.exec(subnet) ?? [];
  const version = isIP(network);
  if (!version || version !== isIP(host) || Number(prefix) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const addresses = new BlockList();
  addresses.addSubnet(network, Number(prefix), family);
  return addresses.check(host, family);
}
