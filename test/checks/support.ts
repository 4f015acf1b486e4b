import { tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

export const block = (type, name, body) => `resource "${type}" "${name}" {\n${body}\n}\n`;
export const vm = (name, body) => block("proxmox_virtual_environment_vm", name, body);
export const container = (name, body) => block("proxmox_virtual_environment_container", name, body);
export const qemu = (name, body) => block("proxmox_vm_qemu", name, body);

export const requiring = (source, version) =>
  `terraform {\n  required_providers {\n    proxmox = { source = "${source}/proxmox", version = "${version}" }\n  }\n}\n`;

/** A guest whose clone names no node: the shortest block that has a finding, on its third line. */
export const FAULTY = vm("a", '  node_name = "alder"\n  clone { vm_id = 9000 }');

/** `check --offline --json` on these files, or on one main.tf. `found` has each finding as `rule path:line`. */
export async function checked(files, args = [], env = {}) {
  const cwd = temporaryTree({ ".git/HEAD": "", ...(typeof files === "string" ? { "main.tf": files } : files) });
  const { status, stdout } = await tfpx(["check", "--offline", "--json", ...args], { cwd, env });
  const document = JSON.parse(stdout);
  const found = document.findings?.map(({ rule, path, line }) => `${rule} ${path}:${line}`);
  return { status, stdout, cwd, found, ...document };
}
