import * as z from "zod/mini";
import type { ResolvedConnection } from "../providers/connection/resolve.ts";
import { PveClient } from "../pve/client.ts";
import { type Cluster, readCluster } from "../pve/cluster.ts";
import { ifUnavailable } from "../pve/errors.ts";
import { findBlindSpot } from "../pve/visibility.ts";
import type { Environment } from "../support/io.ts";
import { counted, listed } from "../support/text.ts";
import { failed, type Observation, ok } from "./observation.ts";
import { holderOf, observePrivileges } from "./privileges.ts";
import { observeTls } from "./tls.ts";

const versionSchema = z.object({ version: z.string() });

/** A proxy's address and the headers' values may hold secrets, so only their sources are shown. */
function observeSettings({ endpoints, credentials, sources }: ResolvedConnection): Observation[] {
  return [
    ok("endpoint", `${endpoints.join(", ")} (from ${sources.endpoint})`),
    ok("credentials", `the ${credentials.kind} of ${holderOf(credentials)} (from ${sources.credentials})`),
    ...(["proxy", "headers"] as const).flatMap((name) =>
      sources[name] ? ok(name, `set (from ${sources[name]})`) : [],
    ),
  ];
}

function observeQuorum({ name, quorate, nodes }: Cluster): Observation {
  const down = [...nodes.values()].filter(({ online }) => !online).map((node) => node.name);
  const members = `${nodes.size - down.length} of ${counted(nodes.size, "node")} online`;
  if (!quorate) {
    const nextStep = "Restore quorum, or name a node of the majority with --endpoint.";
    return { check: "quorum", verdict: "problem", detail: `${name} has no quorum: ${members}`, nextStep };
  }
  if (down.length > 0)
    return { check: "quorum", verdict: "warning", detail: `${name} has quorum: ${members}, ${listed(down)} down` };
  return ok("quorum", name ? `${name} has quorum: ${members}` : "a standalone host, which needs none");
}

async function* observeApi(
  connection: ResolvedConnection,
  env: Environment,
  vmids: readonly number[],
): AsyncGenerator<Observation> {
  const client = new PveClient(connection, { env });
  const { version } = await client.get(["version"], versionSchema);
  const detail = `accepted by Proxmox VE ${version}`;
  yield /^[789]\./.test(version)
    ? ok("login", detail)
    : { check: "login", verdict: "warning", detail, nextStep: "tfpx is made for 7, 8 and 9." };
  // Without Sys.Audit this is refused, and the privileges say so.
  const cluster = await readCluster(client).catch(ifUnavailable(undefined));
  if (cluster) yield observeQuorum(cluster);
  const privileges = await observePrivileges(client, connection.credentials, vmids);
  yield* privileges;
  const blindSpot = cluster && privileges[0]?.verdict === "ok" && (await findBlindSpot(client, cluster));
  if (blindSpot) {
    yield {
      check: "privileges",
      verdict: "warning",
      detail: `guests under ${blindSpot} may be hidden from these credentials, so tfpx cannot always tell that a guest does not exist`,
      nextStep: `Grant them PVEAuditor on ${blindSpot}.`,
    };
  }
}

/** Goes as far as it can. One endpoint that works is enough, as it is for every command. */
export async function observeCluster(
  connection: ResolvedConnection,
  env: Environment,
  vmids: readonly number[],
): Promise<Observation[]> {
  const tls = await Promise.all(
    connection.endpoints.map((endpoint) =>
      observeTls(endpoint, connection, env).catch((error) => failed("tls", error)),
    ),
  );
  const endpoints = connection.endpoints.filter((_, index) => tls[index]?.verdict !== "problem");
  if (endpoints.length === 0) return [...observeSettings(connection), ...tls];
  const observations = [
    ...observeSettings(connection),
    ...tls.map((each): Observation => (each.verdict === "problem" ? { ...each, verdict: "warning" } : each)),
  ];
  try {
    for await (const observation of observeApi({ ...connection, endpoints }, env, vmids))
      observations.push(observation);
  } catch (error) {
    observations.push(failed(observations.some(({ check }) => check === "login") ? "api" : "login", error));
  }
  return observations;
}
