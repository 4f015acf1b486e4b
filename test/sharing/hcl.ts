import { containerAddress, containerResource, vmAddress, vmResource } from "../providers-live/support/examples.ts";

export const MAIN = "main/main.tf";
export const GUEST_MODULE = "modules/guest/main.tf";

const indented = (text) => text.replace(/^(?=.)/gm, "  ");

/** Lines that are false or undefined are left out. */
export const block = (header, ...lines) => `${header} {\n${indented(lines.filter(Boolean).join("\n"))}\n}\n`;

export function hcl(value) {
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${key} = ${hcl(item)}`);
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
}

export const trigger = (label, value) => block(`resource "terraform_data" "${label}"`, `triggers_replace = ${value}`);

export const output = (name, value, isSensitive) =>
  block(`output "${name}"`, `value = ${value}`, isSensitive && "sensitive = true");

export const nodeArgument = ({ provider }) => (provider.name === "bpg" ? "node_name" : "target_node");

export const vmidArgument = ({ provider }) => (provider.name === "bpg" ? "vm_id" : "vmid");

export const guestAddress = ({ provider, type }, label) =>
  (type === "VM" ? vmAddress : containerAddress)(provider, label);

/** A guest of the drawn type. `node` and `vmid` are expressions. */
export function guest({ provider, type }, label, node, vmid, ...lines) {
  const extra = lines.filter(Boolean).join("\n  ");
  return (type === "VM" ? vmResource : containerResource)(provider, {
    label,
    node,
    vmid,
    name: `"g\${${vmid}}"`,
    extra,
  });
}
