import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { requiring, vm } from "../checks/support.ts";
import { BPG, liveRoot, vmResource } from "../providers-live/support/index.ts";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";
import { writeTree } from "../support/tree.ts";

const [USER, TOKEN] = ["ann@pve", "ann@pve!ci"];
const PATHS = ["/", "/access", "/vms", "/vms/100", "/storage", "/storage/ceph"];

const open = () =>
  estate({
    files: { "main.tf": requiring("bpg", "0.111.1") + vm("a", 'node_name = "alder"') },
    guests: { [`${BPG_VM}.a`]: "alder" },
  });

/** `entries` are "PATH ROLE user|group|token". Whatever the cure does, neither the user nor the token loses a privilege. */
const lacking = (name, about, entries, { privsep = true, isPassword = false, more } = {}) => ({
  code: "privileges",
  name,
  async provoke() {
    const site = await open();
    const { cluster } = site;
    cluster.addUser({ username: USER, password: "hunter2", groups: ["staff"] });
    const token = cluster.addToken({ user: USER, name: "ci", privsep });
    for (const [path, role, type] of entries.map((entry) => entry.split(" ")))
      cluster.pveum(
        `pveum acl modify ${path} --roles ${role} --${type}s ${{ user: USER, group: "staff", token: TOKEN }[type]}`,
      );
    more?.(cluster);
    const held = () =>
      [USER, TOKEN].flatMap((id) =>
        PATHS.flatMap((path) => Object.keys(cluster.privilegesOf(id, path)).map((each) => `${id} ${path} ${each}`)),
      );
    const before = held();
    return {
      site,
      argv: ["doctor"],
      about,
      env: isPassword
        ? { TFPX_API_TOKEN: "", PROXMOX_VE_USERNAME: USER, PROXMOX_VE_PASSWORD: "hunter2" }
        : { TFPX_API_TOKEN: token },
      programs: { pveum: (args) => cluster.pveum(["pveum", ...args]) },
      afterwards: () => expect(held()).toEqual(expect.arrayContaining(before)),
    };
  },
});

const ADMIN = "/ Administrator group";

/** `arrange` breaks something, and returns what the person then does. */
const broken = (code, arrange) => ({
  code,
  async provoke() {
    const site = await open();
    return { site, argv: ["doctor"], ...(await arrange(site)) };
  },
});

const withEnvironment = (name, bad) => (site) => ({
  env: { [name]: bad },
  byHand: () => ({ env: { [name]: site.env[name] } }),
});

export const cases = [
  broken("settings", withEnvironment("TFPX_ENDPOINT", "")),
  broken("login", withEnvironment("TFPX_API_TOKEN", "a@pve!b=wrong")),
  broken("binary", () => ({
    argv: ["doctor", "--binary", "absent"],
    byHand: () => ({ argv: ["doctor", "--binary", process.execPath] }),
  })),
  broken("tls", () => ({
    byHand: ({ text }) => ({ env: { TFPX_INSECURE: "", TFPX_FINGERPRINT: /TFPX_FINGERPRINT=(\S+)/.exec(text)[1] } }),
  })),
  broken("quorum", ({ cluster }) => {
    cluster.setQuorum(false);
    return { byHand: () => cluster.setQuorum(true) };
  }),
  broken("api", ({ cluster }) => ({
    byHand: cluster.inject({ path: "/access/permissions", status: 500, reason: "broken" }),
  })),
  broken("configuration", ({ top }) => {
    writeTree(top, { "bad.tf": "locals {" });
    return { byHand: () => writeTree(top, { "bad.tf": "locals {}" }) };
  }),
  broken("state", ({ statePath, stateText }) => {
    const backup = stateText();
    writeFileSync(statePath, "{");
    return { byHand: () => writeFileSync(statePath, backup) };
  }),
  broken("gate", ({ top }) => {
    writeTree(top, { "cloud.tf": 'terraform {\n  cloud {\n    organization = "a"\n  }\n}\n' });
    return { about: /remote execution/, byHand: () => ({ env: { TF_FORCE_LOCAL_BACKEND: "1" } }) };
  }),
  {
    code: "provider",
    provider: BPG,
    async provoke(context) {
      const site = await liveRoot(context, BPG, { files: { "main.tf": vmResource(BPG) } });
      rmSync(join(site.directory, ".terraform.lock.hcl"));
      return { site, argv: ["doctor"] };
    },
  },
  lacking("H14: a new token of an administrator through a group", /^status/, [ADMIN]),
  lacking("H14: a token with a deeper entry", /^disk push/, [ADMIN, "/ PVEAuditor token", "/vms PVEAuditor token"]),
  lacking("H14: an entry on one guest", /^true sizes/, [ADMIN, "/ Administrator token", "/vms/100 PVEAuditor token"]),
  lacking("an entry on one storage", /^disk push/, [ADMIN, "/ Administrator token", "/storage/ceph PVEAuditor token"]),
  lacking("the user lacks it too", /^disk push/, ["/ PVEAuditor user", "/vms PVEVMUser user", "/ PVEAuditor token"]),
  lacking("a token that is not separated", /^disk push/, ["/ PVEAuditor group"], { privsep: false }),
  lacking("a token that may not migrate", /^push-nodes: lacks VM.Migrate on \/vms/, [ADMIN, "/ PVEAuditor token"]),
  lacking("a user with nothing", /^status/, [], { isPassword: true }),
  lacking("a role that exists", /^disk push/, [ADMIN, "/ PVEAuditor token"], {
    more: (cluster) => cluster.pveum("pveum role add TfpxDiskPush --privs VM.Config.Disk"),
  }),
];
