import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Survey } from "../../project/gating.ts";
import { SYSTEM_BUNDLES } from "../../pve/transport/authorities.ts";
import { proxyFor } from "../../pve/transport/proxy.ts";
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

/** `SSL_CERT_FILE` replaces the system's bundle, so the new file holds all that was trusted before. */
export function trustVariables(authority: string, directory: string, env: Environment): Environment {
  const trusted = env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((path) => existsSync(path));
  const file = join(directory, "authorities.pem");
  writeFileSync(file, `${authority}${(trusted && readText(trusted, BUNDLE_LIMIT_MIB)) ?? ""}`);
  return { SSL_CERT_FILE: file };
}
