// What the reading commands print about one estate. `UPDATE=1 npm test -- expected` rewrites the files beside this one.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BPG, requirementsOf } from "../providers-live/support/providers.ts";
import { estate } from "../support/estate.ts";
import { BPG_CONTAINER, BPG_VM } from "../support/states.ts";

const RUNS = {
  status: ["status"],
  "disk-diff": ["disk", "diff"],
  "import-list": ["import"],
  import: ["import", "--vmid", "150,250", "--dry-run"],
  check: ["check", "--timeout", "60"],
  doctor: ["doctor"],
};

const VMS = ["steady", "moved", "rewritten", "grown", "deleted"];

const vm = (name, index) => `
resource "${BPG_VM}" "${name}" {
  name      = "${name}"
  vm_id     = ${100 + index}
  node_name = "${name === "rewritten" ? "cedar" : "alder"}"

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
    iothread     = ${name === "steady"}
  }
}
`;

const CONTAINER = `
resource "${BPG_CONTAINER}" "dns" {
  vm_id     = 105
  node_name = "alder"

  disk {
    datastore_id = "ceph"
    size         = 8
  }
}
`;

async function driftedEstate() {
  const stored = (name) => ({
    disk: [{ interface: "scsi0", datastore_id: "ceph", size: 8, iothread: name === "steady" }],
  });
  const place = await estate({
    files: {
      "versions.tf": requirementsOf(BPG),
      ".terraform.lock.hcl": 'provider "registry.opentofu.org/bpg/proxmox" {\n  version = "0.111.1"\n}\n',
      "main.tf": VMS.map(vm).join("") + CONTAINER,
      // Stands for the binary, whose version `doctor` prints.
      "tofu.js": 'console.log("OpenTofu v1.11.5");\n',
    },
    guests: {
      ...Object.fromEntries(
        VMS.map((name) => [`${BPG_VM}.${name}`, { node: "alder", name, attributes: stored(name) }]),
      ),
      [`${BPG_CONTAINER}.dns`]: {
        node: "alder",
        name: "dns",
        attributes: { disk: [{ datastore_id: "ceph", size: 8 }] },
      },
    },
    cluster: {
      guests: [
        { vmid: 150, name: "by-hand", tags: "web", node: "birch" },
        { vmid: 250, name: "cache", type: "lxc" },
        { vmid: 9000, name: "base", template: true },
      ],
    },
    env: { TFPX_BINARY: "node tofu.js" },
  });
  place.move({ [`${BPG_VM}.moved`]: "birch", [`${BPG_CONTAINER}.dns`]: "cedar" });
  await place.cluster.gui.resize(103, "scsi0", "20G");
  await place.cluster.gui.set(103, { scsi1: "ceph:10" });
  place.cluster.removeGuest(104);
  return place;
}

/** Takes out what differs from run to run. */
function steady(text, { top, statePath }) {
  return text
    .replaceAll(top, "ROOT")
    .replaceAll(statePath, "STATE")
    .replace(/127\.0\.0\.1:\d+/g, "127.0.0.1:PORT")
    .replace(/([\dA-F]{2}:){31}[\dA-F]{2}/g, "FINGERPRINT")
    .replace(/([\dA-F]{2}:){5}[\dA-F]{2}/g, "MAC")
    .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "UUID");
}

function expectFile(name, text) {
  const url = new URL(name, import.meta.url);
  if (process.env.UPDATE) writeFileSync(url, text);
  expect.soft(text, name).toBe(readFileSync(url, "utf8"));
}

test.each(Object.entries(RUNS))("%s prints what is expected, as text and as JSON", async (name, argv) => {
  const place = await driftedEstate();
  const [text, json] = [await place.run(argv), await place.run([...argv, "--json"])];
  expect(json.status).toBe(text.status);
  expectFile(`${name}.txt`, steady(`$ tfpx ${argv.join(" ")}\n${text.output}[exit ${text.status}]\n`, place));
  expectFile(`${name}.json`, steady(`${JSON.stringify(JSON.parse(json.stdout), null, 2)}\n`, place));
});
