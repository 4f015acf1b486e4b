import { estate } from "../../support/estate.ts";
import { BPG_VM } from "../../support/states.ts";

export const VM = `${BPG_VM}.vm`;
export const OPTIONS = "proxmox_virtual_environment_firewall_options.vm";
export const JOB = "proxmox_replication.job";

export const block = (address, body) => {
  const [, data, type, name] = /^(data\.)?(\w+)\.(\w+)$/.exec(address);
  return `${data ? "data" : "resource"} "${type}" "${name}" {\n  ${body}\n}\n`;
};

export const firewall = (node) => ({
  text: block(OPTIONS, `node_name = ${node}\n  vm_id = 100`),
  address: OPTIONS,
  attributes: { node_name: "alder", vm_id: 100, container_id: null },
});

export const job = (target) => ({
  text: block(JOB, `id = "100-0"\n  target = ${target}`),
  address: JOB,
  attributes: { id: "100-0", target: "birch" },
});

/** VM 100 on alder, with these resources in state and in the configuration. */
export async function siteWith(parts, { node = "local.node", extra = "" } = {}) {
  const main = `locals {\n  node = "alder"\n}\n${block(VM, `node_name = ${node}${extra}`)}`;
  const files = { "main.tf": main + parts.map(({ text = "" }) => text).join("") };
  const site = await estate({ files, guests: { [VM]: "alder" }, resources: parts.filter(({ address }) => address) });
  if (parts.some(({ address }) => address === JOB)) site.cluster.addReplication({ vmid: 100, target: "birch" });
  const attributesOf = (address) =>
    JSON.parse(site.stateText()).resources.find(({ type, name }) => `${type}.${name}` === address).instances[0]
      .attributes;
  return { ...site, attributesOf, main: () => site.files()["main.tf"] };
}

const PLACE = "data.external.place";

/** A VM that `external place` put on alder, as it did another that is not in this state. */
export const placedWith = (...parts) =>
  siteWith(
    [
      {
        text: block(PLACE, 'program = ["tfpx", "external", "place"]'),
        address: PLACE,
        attributes: { result: { vm: "alder", other: "alder" } },
      },
      { text: `locals {\n  nodes = { for key, node in ${PLACE}.result : key => node }\n}\n` },
      ...parts,
    ],
    { node: "local.nodes.vm" },
  );
