import { command, mention } from "../../support/cure.ts";
import { UserError } from "../../support/errors.ts";
import type { Found } from "./layers.ts";

// No message here quotes a value: a secret may have been put in the wrong variable.

/** Several values in one variable, apart by commas or spaces. */
export function splitValues(found: Found | undefined): Found[] {
  return found?.value.match(/[^,\s]+/g)?.map((value) => ({ value, source: found.source })) ?? [];
}

export function isTrue({ value }: Found): boolean {
  return /^(true|1)$/i.test(value.trim());
}

/** A URL without `/api2/json`. A bare host gets PVE's own scheme and port. */
export function parseEndpoint({ value, source }: Found, { keepsPath }: { keepsPath: boolean }): string {
  const text = value.trim();
  const isBare = !text.includes("://");
  const url = URL.parse(isBare ? `https://${text}` : text);
  if (!url || !["https:", "http:"].includes(url.protocol)) {
    throw new UserError(`${source} is not the URL of a node`, "Write it as https://HOST:8006.");
  }
  if (url.username || url.password) {
    throw new UserError(`${source} has a login in its URL`, "Remove it, and set TFPX_API_TOKEN instead.");
  }
  if (isBare && !/^[^/]*:\d+(\/|$)/.test(text)) url.port = "8006";
  return url.origin + (keepsPath ? url.pathname.replace(/(\/api2(\/json)?)?\/*$/, "") : "");
}

export function parseFingerprint({ value, source }: Found): string {
  const hex = value.trim().replace(/^sha-?256[:=]|:/gi, "");
  if (/^[0-9a-f]{64}$/i.test(hex)) return hex.toUpperCase().replace(/..(?!$)/g, "$&:");
  throw new UserError(
    `${source} is not a SHA-256 fingerprint`,
    `Give the 64 hexadecimal digits that ${mention(command("pvenode", "cert", "info"))} shows, with or without colons.`,
  );
}

/** A value that goes into an HTTP header. One read from a file usually ends in a line break, which is dropped. */
export function parseHeaderValue({ value, source }: Found): string {
  if (/^[ -~]*$/.test(value.trim())) return value.trim();
  throw new UserError(`${source} holds a line break or a character outside ASCII`, "Copy it again, on one line.");
}

/** `Name,value,Name,value`. */
export function parseHeaders(found: Found): Record<string, string> {
  const parts = parseHeaderValue(found).split(",");
  const headers: Record<string, string> = {};
  for (let index = 0; index < parts.length; index += 2) {
    const [name = "", value] = parts.slice(index, index + 2).map((part) => part.trim());
    if (value === undefined || !/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
      throw new UserError(`${found.source} is not a list of headers`, "Write it as Name,value,Name,value.");
    }
    headers[name] = value;
  }
  return headers;
}
