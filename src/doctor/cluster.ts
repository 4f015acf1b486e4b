import * as z from "zod/mini";
import type { ResolvedConnection } from "../providers/connection/resolve.ts";
import { PveClient } from "../pve/client.ts";
import { type Cluster, readCluster } from "../pve/cluster.ts";
import { holderOf } from "../pve/connection.ts";
import { ifUnavailable } from "../pve/errors.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import type { Environment } from "../support/io.ts";
import { counted, listed } from "../support/text.ts";
import { checkPrivileges } from "./privileges.ts";
import { failed, ok, warn } from "./section.ts";
import { checkTls } from "./tls.ts";

const versionSchema = z.object({ version: z.string() });

/** A proxy's address and the headers' values may hold secrets, so only their sources are shown. */
function checkSettings({ endpoints, credentials, sources }: ResolvedConnection): Diagnostic[] {
  return [
    ok("endpoint", `${endpoints.join(", ")} (from ${sources.endpoint})`),
    ok("credentials", `the ${credentials.kind} of ${holderOf(credentials)} (from ${sources.credentials})`),
    ...(["proxy", "headers"] as const).flatMap((name) =>
      sources[name] ? ok(name, `set (from ${sources[name]})`) : [],
    ),
  ];
}

function checkQuorum({ name, quorate, nodes }: Cluster): Diagnostic {
  const down = [...nodes.values()].filter(({ online }) => !online).map((node) => node.name);
  const members = `${nodes.size - down.length} of ${counted(nodes.size, "node")} online`;
  if (!quorate) {
    const advice = "Restore quorum, or name a node of the majority with --endpoint.";
    return problem("quorum", undefined, `${name} has no quorum: ${members}`, advice);
  }
  if (down.length > 0) return warn("quorum", `${name} has quorum: ${members}, ${listed(down)} down`);
  return ok("quorum", name ? `${name} has quorum: ${members}` : "a standalone host, which needs none");
}

async function* checkApi(
  connection: ResolvedConnection,
  env: Environment,
  vmids: readonly number[],
): AsyncGenerator<Diagnostic> {
  const client = new PveClient(connection, { env });
  const { version } = await client.get(["version"], versionSchema);
  const detail = `accepted by Proxmox VE ${version}`;
  yield /^[789]\./.test(version) ? ok("login", detail) : warn("login", detail, "tfpx is made for 7, 8 and 9.");
  // Without Sys.Audit this is refused, and the privileges say so.
  const cluster = await readCluster(client).catch(ifUnavailable(undefined));
  if (cluster) yield checkQuorum(cluster);
  yield* await checkPrivileges(client, holderOf(connection.credentials), cluster, vmids);
}

/** Goes as far as it can. One endpoint that works is enough, as it is for every command. */
export async function checkCluster(
  connection: ResolvedConnection,
  env: Environment,
  vmids: readonly number[],
): Promise<Diagnostic[]> {
  const tls = await Promise.all(
    connection.endpoints.map((endpoint) => checkTls(endpoint, connection, env).catch((error) => failed("tls", error))),
  );
  const endpoints = connection.endpoints.filter((_, index) => tls[index]?.severity !== "problem");
  if (endpoints.length === 0) return [...checkSettings(connection), ...tls];
  const lines = [
    ...checkSettings(connection),
    ...tls.map((each): Diagnostic => (each.severity === "problem" ? { ...each, severity: "warning" } : each)),
  ];
  try {
    for await (const line of checkApi({ ...connection, endpoints }, env, vmids)) lines.push(line);
  } catch (error) {
    lines.push(failed(lines.some(({ code }) => code === "login") ? "api" : "login", error));
  }
  return lines;
}
