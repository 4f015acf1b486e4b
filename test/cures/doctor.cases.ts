import { expect } from "vitest";
import { requiring, vm } from "../checks/support.ts";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";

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

export const cases = [
  lacking("H14: a new token of an administrator through a group", /^status/, [ADMIN]),
  lacking("H14: a token with a deeper entry", /^disk push/, [ADMIN, "/ PVEAuditor token", "/vms PVEAuditor token"]),
  lacking("H14: an entry on one guest", /^true sizes/, [ADMIN, "/ Administrator token", "/vms/100 PVEAuditor token"]),
  lacking("an entry on one storage", /^disk push/, [ADMIN, "/ Administrator token", "/storage/ceph PVEAuditor token"]),
  lacking("the user lacks it too", /^disk push/, ["/ PVEAuditor user", "/vms PVEVMUser user", "/ PVEAuditor token"]),
  lacking("a token that is not separated", /^disk push/, ["/ PVEAuditor group"], { privsep: false }),
  lacking("a user with nothing", /^status/, [], { isPassword: true }),
  lacking("a role that exists", /^disk push/, [ADMIN, "/ PVEAuditor token"], {
    more: (cluster) => cluster.pveum("pveum role add TfpxDiskPush --privs VM.Config.Disk"),
  }),
];
