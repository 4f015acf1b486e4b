import { once } from "node:events";
import { onTestFinished } from "vitest";
import { resolveConnection } from "../../src/providers/connection/resolve.ts";
import { PveClient } from "../../src/pve/client.ts";
import { nextStepOf } from "../../src/support/cure.ts";
import { startCluster } from "../simulator/index.ts";

/** A simulated cluster that stops when the test ends. */
export async function clusterFor(options = {}) {
  const cluster = await startCluster(options);
  onTestFinished(() => cluster.close());
  return cluster;
}

/** A client with the cluster's token that pins every node, unless `flags` or `env` say otherwise. */
export function clientFor(cluster, { flags = {}, env = { TFPX_API_TOKEN: cluster.token }, ...options } = {}) {
  const defaults = { endpoint: [cluster.endpoint], fingerprint: cluster.nodes.map(cluster.fingerprintOf) };
  return new PveClient(resolveConnection({ flags: { ...defaults, ...flags }, env, cwd: "/" }), { env, ...options });
}

/** Listens on loopback until the test ends, and gives the port. */
export async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** The error that a promise rejects with, and in `text` what a user would read. */
export function failureOf(promise) {
  return promise.then(
    () => Promise.reject(new Error("expected a failure")),
    (error) => Object.assign(error, { text: `${error.message}\n${nextStepOf(error)}` }),
  );
}
