import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import type { Survey } from "../../project/gating.ts";
import { proxyFor } from "../../pve/transport/proxy.ts";
import { hasStore, storedAuthorities, systemBundle } from "../../pve/transport/system-authorities.ts";
import { readText } from "../../support/files.ts";
import type { Environment } from "../../support/io.ts";
import type { Listener } from "../proxy/listener.ts";

const BUNDLE_LIMIT_MIB = 8;
const LOOPBACK = /^(localhost|127\.[\d./]+|\[?::1\]?)(:\d+)?$/;

/** The variables that send each provider to the gate. */
export function proxyVariables({ traits, routes }: Survey, listener: Listener, env: Environment): Environment {
  const entries = [...traits].flatMap(([provider, { proxyVariable }]): [string, string | undefined][] => {
    const url = listener.urlFor(provider);
    if (proxyVariable) return [[proxyVariable, url]];
    const own = routes.filter((route) => route.provider === provider).map((route) => route.url);
    return Object.entries(standardVariables(url, own, env));
  });
  return Object.fromEntries(entries);
}

/** An exception that is taken out of `NO_PROXY` still holds for other hosts, because the gate then applies it. */
function standardVariables(proxy: string, clusters: readonly (URL | undefined)[], env: Environment): Environment {
  const known = clusters.filter((url) => url !== undefined);
  const hides = (exception: string): boolean =>
    known.length < clusters.length
      ? !LOOPBACK.test(exception)
      : known.some((url) => !proxyFor(url, undefined, { HTTPS_PROXY: proxy, NO_PROXY: exception }));
  const variables: Record<string, string> = { HTTPS_PROXY: proxy, https_proxy: proxy };
  for (const name of ["NO_PROXY", "no_proxy"]) {
    const exceptions = env[name]?.match(/[^,\s]+/g) ?? [];
    if (!exceptions.some(hides)) continue;
    variables[name] = exceptions.filter((exception) => !hides(exception)).join(",");
    // The same list exempts hosts from the proxy for plain HTTP, such as a state backend.
    if (env.HTTP_PROXY || env.http_proxy) Object.assign(variables, { HTTP_PROXY: proxy, http_proxy: proxy });
  }
  return variables;
}

/** What a program built by Go trusts without the gate. Undefined if the system's store cannot be read. */
function trustedBefore(env: Environment, platform: string): string | undefined {
  if (env.SSL_CERT_FILE || !hasStore(platform)) {
    const file = env.SSL_CERT_FILE || systemBundle();
    return (file && readText(file, BUNDLE_LIMIT_MIB)) ?? "";
  }
  const stored = storedAuthorities(platform, env);
  // Windows fetches a public authority when it is first needed, so its store lacks most of them.
  return stored && [...stored, ...(platform === "win32" ? rootCertificates : [])].map((pem) => `${pem}\n`).join("");
}

/**
 * `SSL_CERT_FILE` replaces the system's authorities, since Go 1.27 on macOS and Windows too, so the new file holds all that
 * was trusted before. On those two, a provider behind the gate verifies nothing, and can do without the file.
 */
export function trustVariables(
  authority: string,
  directory: string,
  env: Environment,
  platform: string = process.platform,
): Environment {
  const trusted = trustedBefore(env, platform);
  if (trusted === undefined) return {};
  const file = join(directory, "authorities.pem");
  writeFileSync(file, authority + trusted);
  return { SSL_CERT_FILE: file };
}
