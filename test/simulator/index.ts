import { X509Certificate } from "node:crypto";
import { createAuthority } from "../../src/gate/certificates.ts";
import { createAuth, PASSWORD, TOKEN, USERNAME } from "./auth.ts";
import { haControls, nodeControls } from "./controls/cluster.ts";
import { guestControls } from "./controls/guests.ts";
import { guiControls, repeat, storageControls } from "./controls/gui.ts";
import { createFaults } from "./faults.ts";
import { serveNode } from "./http.ts";
import { createModel, nodeNamed, snapshotOf } from "./model.ts";
import { createRouter } from "./router.ts";
import { routes } from "./routes/index.ts";

export { AUDITOR } from "./acl.ts";
export { DEFAULT_STORAGES, GIB } from "./model.ts";
export { FAST_TIMING, SLOW_TIMING } from "./timing.ts";

/** Starts a simulated Proxmox VE cluster on loopback, one HTTPS port per node. README.md describes the API. */
export async function startCluster(options = {}) {
  const model = createModel(options);
  const auth = createAuth(model);
  const api = { model, route: createRouter(model, auth, routes), faults: createFaults(), requests: [] };
  const guests = guestControls(model);
  for (const spec of options.guests ?? []) guests.addGuest(spec);

  const authority = await createAuthority("Simulated Proxmox VE cluster CA");
  const servers = new Map();
  for (const node of model.nodes.values()) {
    const certificate = await authority.issue([node.name, ...(options.certificateNames ?? ["localhost", "127.0.0.1"])]);
    node.fingerprint = new X509Certificate(certificate.cert).fingerprint256;
    servers.set(node.name, await serveNode(api, node, certificate));
  }
  const portOf = (name) => servers.get(name).port;
  const endpointOf = (name) => `https://127.0.0.1:${portOf(name)}`;
  const nodes = [...model.nodes.keys()];

  return {
    nodes,
    // Guests start on the first node, so the last one is the one that outlives a test's failover.
    endpoint: endpointOf(nodes.at(-1)),
    endpointOf,
    portOf,
    caPem: authority.pem,
    fingerprintOf: (name) => nodeNamed(model, name).fingerprint,
    token: TOKEN,
    username: USERNAME,
    password: PASSWORD,
    addToken: auth.addToken,
    addUser: auth.addUser,
    pveum: auth.acl.pveum,
    privilegesOf: (id, path) => Object.keys(auth.acl.privilegesOn(id, path)),
    expireTickets: auth.expireTickets,
    requests: api.requests,
    inject: api.faults.add,
    record: model.record,
    clearRecord() {
      for (const list of [api.requests, ...Object.values(model.record)]) list.length = 0;
    },
    tasks: () => [...model.tasks.values()],
    snapshot: () => snapshotOf(model),
    repeat: (request) => repeat(api, request),
    gui: guiControls(api),
    ...guests,
    ...storageControls(model),
    ...nodeControls(model, servers),
    ...haControls(model),
    async close() {
      await Promise.all([...servers.values()].map((server) => server.close()));
    },
  };
}
