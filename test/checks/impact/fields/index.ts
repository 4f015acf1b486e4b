import { PROVIDERS } from "../../../../src/providers/registry.ts";
import { RELEASES, recordedSchema } from "../../../providers/schemas.ts";
import { TEMPLATES } from "../../../providers-live/support/examples.ts";
import * as bpg from "./bpg.ts";
import { casesOf } from "./cases.ts";
import * as telmate from "./telmate.ts";

const SPECS = {
  proxmox_virtual_environment_vm: bpg.vm,
  proxmox_virtual_environment_container: bpg.container,
  proxmox_virtual_environment_cloned_vm: bpg.clonedVm,
  proxmox_virtual_environment_vm2: bpg.vm2,
  proxmox_vm_qemu: telmate.vm,
  proxmox_lxc: telmate.lxc,
  proxmox_lxc_guest: telmate.lxcGuest,
};

/** Two of each kind, so that a clone can change its source. */
export const SOURCES = [
  ...TEMPLATES,
  { vmid: 9002, name: "other-template", template: true },
  { vmid: 9003, name: "other-ct-template", template: true, type: "lxc" },
];

/**
 * A Telmate VM is slow to plan. Its other buses have the very fields of the SCSI bus, so a few of each kind stand for
 * them, as the first and last `ipconfigN` do for those between.
 */
const REPEATED =
  /^disks\.(ide|sata|virtio)\.\w+\.(disk|passthrough)\.(?!(size|storage|file|cache|backup)$)|^ipconfig([1-9]|1[0-4])$/;

/** Each described type of each release that has it, with its cases. A type without a spec leaves every field uncovered. */
export const SUITES = RELEASES.flatMap((provider) => {
  const types = new Set(PROVIDERS.find(({ name }) => name === provider.name).guestTypes.values());
  return [...types].flatMap((type) => {
    const [name] = type.names;
    if (!recordedSchema(provider)[name]) return [];
    const { cases, uncovered } = casesOf(SPECS[name] ?? (() => ({ values: {} })), type, provider);
    return {
      provider,
      name,
      uncovered,
      cases: cases.filter((each) => !REPEATED.test(each.name)),
    };
  });
});

/** A list of objects becomes blocks. Any other value is the same in JSON and in HCL. */
export function bodyOf(attributes) {
  const lines = Object.entries(attributes).flatMap(([name, value]) =>
    Array.isArray(value) && typeof value[0] === "object"
      ? value.map((block) => `${name} {\n${bodyOf(block)}}`)
      : `${name} = ${JSON.stringify(value)}`,
  );
  return lines.map((line) => `${line}\n`).join("");
}

export function configurationOf(provider, type, cases, side) {
  const resources = cases.map((each) => `resource "${type}" "${each.label}" {\n${bodyOf(each[side])}}\n`);
  const block = provider.name === "telmate" ? 'provider "proxmox" {\n  pm_parallel = 40\n}\n' : "";
  return { "main.tf": block + resources.join("") };
}
