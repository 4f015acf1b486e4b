// Who else depends on the text that places the guest. `fits` rules out what the provider or the shape cannot express.
import { basename } from "node:path/posix";
import { block, guest, guestAddress, MAIN, output, trigger } from "./hcl.ts";
import { call } from "./routes.ts";
import { PLACEMENT } from "./sources.ts";

const isBpg = ({ provider }) => provider.name === "bpg";
const isInFileOfItsOwn = ({ source }) => !/^(literal|module)/.test(source);

/** Prints the names of nodes that a file holds, as a script that picks one from it would depend on them. */
const READ_NODES = `printf '{"nodes":"%s"}' "$(grep -oE 'alder|birch|cedar' "$1" | tr -d '\\n')"\n`;

/** A root module whose guest is placed by an output of the main one. */
export function addConsumer(site, directory, value, vmid) {
  const source = block(
    'data "terraform_remote_state" "main"',
    'backend = "local"',
    'config = { path = "../main/terraform.tfstate" }',
  );
  const node = `data.terraform_remote_state.main.outputs.${directory}`;
  site.add(MAIN, output(directory, value, site.drawn.isSensitive));
  site.addRoot({ directory, readsOutputs: true }, source, guest(site.drawn, directory, node, vmid));
}

function addNeighbour(site) {
  const { drawn, source } = site;
  const directory = drawn.pick("neighbour's name", ["edge", "sites-edge", ".edge"]);
  const node = site.fromSource?.(site.movedAt);
  const text = drawn.nesting === "root" ? guest(drawn, "edge", node, 501) : call(drawn, "edge", node, 501);
  site.addRoot({ directory, variableFile: source.variableFile }, text);
  if (!source.holder) return;
  if (source.holder !== PLACEMENT) site.add(`${directory}/placement.tf`, source.files[PLACEMENT]);
  if (source.holder.startsWith("main/") && !source.variableFile)
    site.links[`${directory}/${basename(source.holder)}`] = `../${source.holder}`;
}

function addVariableFile(site) {
  const { drawn, source } = site;
  const name = drawn.pick("other var-file's name", ["staging.tfvars", "backup.tfvars", "staging.vars"]);
  const variableFile = source.variableFile?.replace("prod.tfvars", name) ?? `main/${name}`;
  site.add(variableFile, "base = 201\n", source.files?.[source.variableFile] ?? "");
  site.deployments.push({ directory: "main", variableFile, flags: ["-state=staging.state"], base: 201 });
}

function addImport(site) {
  const { drawn } = site;
  const kind = drawn.type === "VM" ? "qemu" : "lxc";
  const id = `"\${${site.unmarked(site.shared("import block"))}}/${isBpg(drawn) ? "" : `${kind}/`}\${local.base + 4}"`;
  site.unmanaged = { offset: 4, type: kind };
  site.afterApply["main/imports.tf"] = [
    block("import", `to = ${guestAddress(drawn, "found")}`, `id = ${id}`),
    guest(drawn, "found", '"alder"', "local.base + 4", "lifecycle {\n    ignore_changes = all\n  }"),
  ].join("\n");
}

export const SHARERS = {
  "sibling guest": {
    add: (site) => site.addBeside("sibling guest", (node, vmid) => guest(site.drawn, "sibling", node, `${vmid} + 10`)),
  },
  "second call": {
    fits: ({ nesting }) => nesting !== "root",
    add: (site) => site.add(MAIN, call(site.drawn, "second", site.routed?.(site.movedAt), "local.base + 2")),
  },
  "file resource": {
    fits: isBpg,
    add: (site) =>
      site.addBeside("file resource", (node, vmid) =>
        block(
          'resource "proxmox_virtual_environment_download_file" "image"',
          `node_name = ${node}`,
          'datastore_id = "nas"',
          'content_type = "iso"',
          'url = "https://images.invalid/debian.img"',
          `file_name = "debian-\${${vmid}}.img"`,
          "overwrite = false",
        ),
      ),
  },
  "clone source": {
    fits: (drawn) => isBpg(drawn) && drawn.type === "VM",
    add: (site) => Object.assign(site.own, { cloneSource: true }),
  },
  "own description": {
    fits: ({ type }) => type === "VM",
    add: (site) => Object.assign(site.own, { description: true }),
  },
  trigger: { add: (site) => site.addBeside("trigger", (node) => trigger("bootstrap", node)) },
  "instance key": {
    add: (site) =>
      site.addBeside("instance key", (node) =>
        block('resource "terraform_data" "per_node"', `for_each = toset([${site.unmarked(node)}])`),
      ),
  },
  "provider choice": {
    fits: ({ source }) => source !== "module default",
    add(site) {
      site.own.provider = true;
      site.add(MAIN, block('provider "proxmox"', 'alias = "on"', 'for_each = toset(["alder"])'));
    },
  },
  "other var-file": { add: addVariableFile },
  "other workspace": {
    add(site) {
      site.add(MAIN, block("locals", 'offset = terraform.workspace == "lab" ? 200 : 0'));
      site.deployments.push({ ...site.deployments[0], workspace: "lab", base: 301 });
    },
  },
  "neighbouring root": { fits: (drawn) => isInFileOfItsOwn(drawn) || drawn.nesting !== "root", add: addNeighbour },
  "remote state": { add: (site) => addConsumer(site, "app", site.shared("remote state"), 601) },
  "external program": {
    fits: isInFileOfItsOwn,
    add(site) {
      const program = `program = ["sh", "\${path.module}/read-nodes.sh", "\${path.module}/../${site.source.holder}"]`;
      site.add("main/read-nodes.sh", READ_NODES);
      site.add(MAIN, block('data "external" "read"', program), trigger("read", "data.external.read.result.nodes"));
    },
  },
  "import block": { add: addImport },
};
