import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls, { type SecureContext } from "node:tls";
import { remember } from "../../support/collections.ts";
import { attempt, UserError } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import type { Environment } from "../../support/io.ts";
import type { Trust } from "../connection.ts";
import { hasStore, storedAuthorities, systemBundle } from "./system-authorities.ts";

const LIMIT_MIB = 8;

/**
 * The sets of authorities to try, cheapest first, each loaded once, when it is first reached.
 * A public bundle takes longer to load than a whole request, and most clusters do not need one.
 */
export function authorities(
  trust: Trust,
  env: Environment,
  platform: string = process.platform,
): Iterable<SecureContext> {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: directories } = env;
  const bundle = systemBundle();
  const own = (): string[] =>
    [trust.caFile && readCaFile(trust.caFile), !trust.insecure && file && readText(file, LIMIT_MIB)].flatMap(
      (pem) => pem || [],
    );
  const sets = [
    (trust.caFile || file || trust.insecure || trust.fingerprints.length > 0) && own,
    directories && (() => readDirectories(directories)),
    bundle && (() => readText(bundle, LIMIT_MIB)),
    // Node's own list, with NODE_EXTRA_CA_CERTS.
    () => undefined,
    hasStore(platform) && (() => storedAuthorities(platform, env) ?? []),
  ];
  const loaded = new Map<object, SecureContext>();
  return {
    *[Symbol.iterator](): Generator<SecureContext> {
      for (const read of sets) if (read) yield remember(loaded, read, () => tls.createSecureContext({ ca: read() }));
    },
  };
}

/** As the providers read `SSL_CERT_DIR`: every file, whatever its name, and no complaint about the rest. */
function readDirectories(list: string): string[] {
  const directories = list.split(delimiter).filter((directory) => existsSync(join(directory, "./")));
  const files = directories.flatMap((directory) => readdirSync(directory).map((name) => join(directory, name)));
  return files.map((file) => attempt(() => readText(file, LIMIT_MIB))).filter((pem) => typeof pem === "string");
}

function readCaFile(path: string): string {
  const pem = readText(path, LIMIT_MIB);
  if (pem?.includes("-----BEGIN CERTIFICATE-----")) return pem;
  throw new UserError(
    `${path}: ${pem === undefined ? "no such CA file" : "holds no PEM certificate"}`,
    "Copy /etc/pve/pve-root-ca.pem from any node and name that file.",
  );
}
