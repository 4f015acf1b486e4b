import { writeTree } from "../../support/tree.ts";
import { example, mustRun } from "../example.ts";

/** The simulator's `pveum` edits roles and entries, so users and tokens are added here. */
function withPveum(site) {
  const { cluster } = site;
  const pveum = (args) => {
    const line = args.join(" ");
    const [, username] = /^user add (\S+)$/.exec(line) ?? [];
    const [, user, name] = /^user token add (\S+) (\S+) --privsep 0$/.exec(line) ?? [];
    if (username) cluster.addUser({ username, groups: [] });
    else if (user) site.token = cluster.addToken({ user, name, privsep: false });
    else cluster.pveum(["pveum", ...args]);
  };
  site.programs = { pveum };
}

function verifying(site) {
  site.env.PROXMOX_VE_INSECURE = "";
  site.masks = [[site.cluster.fingerprintOf("cedar"), "3F:A1:…:9C"]];
  writeTree(site.cwd, { "pve-root-ca.pem": site.cluster.caPem });
}

export const scenes = {
  untrusted: { start: example(verifying) },
  reader: {
    start: example((site) => {
      verifying(site);
      withPveum(site);
    }),
    // The page's host names and secret are examples, so the simulator's take their place.
    afterwards({ env, token, cluster }, run) {
      const endpoints = ["alder", "birch"].map(cluster.endpointOf).join();
      Object.assign(env, { TFPX_API_TOKEN: token, TFPX_ENDPOINT: endpoints, TFPX_CA_FILE: "pve-root-ca.pem" });
      cluster.setOffline("alder");
      return mustRun(run, "tfpx nodes");
    },
  },
  token: {
    start: example((site) => {
      withPveum(site);
      site.cluster.addUser({ username: "admin@pve", groups: ["admins"] });
      site.cluster.pveum("pveum acl modify / --roles Administrator --groups admins");
      site.env.PROXMOX_VE_API_TOKEN = site.cluster.addToken({ user: "admin@pve", name: "ci" });
    }),
  },
};
