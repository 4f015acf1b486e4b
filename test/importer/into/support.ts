export const INTO = ["--into", "proxmox_lxc.cts"];
export const ENTRY = 'id = 201, memory = 512, node = "alder"';

export const CONTAINER = {
  vmid: 250,
  type: "lxc",
  name: "dns",
  node: "birch",
  config: { memory: 1024, cores: 1, swap: 0, unprivileged: 1, cmode: "tty", ostype: undefined, net0: undefined },
};

/** A block of containers, and the collection `local.cts` if one is given. */
export const containers = (
  forEach,
  more = "",
  local = "",
) => `${local && `locals {\n  cts = ${local}\n}\n\n`}resource "proxmox_lxc" "cts" {
  for_each     = ${forEach}
  hostname     = each.key
  target_node  = each.value.node
  vmid         = each.value.id
  memory       = each.value.memory
  cores        = 1
  unprivileged = true
${more && `\n${more}\n`}}
`;

export const overLocal = (more = "") => containers("local.cts", more, `{\n    mail = { ${ENTRY} }\n  }`);
