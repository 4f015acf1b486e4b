import { renderValue } from "../../../hcl/edit/render.ts";
import { mention, tfpx } from "../../../support/cure.ts";
import { container } from "../../bpg/container.ts";
import { bothNames } from "../../bpg/guest.ts";
import { bpg } from "../../bpg/index.ts";
import { vm } from "../../bpg/vm.ts";
import type { Setting } from "../../connection/names.ts";
import type { Field } from "../../schema.ts";
import { lxc } from "../../telmate/container.ts";
import { telmate } from "../../telmate/index.ts";
import { vm as telmateVm } from "../../telmate/vm.ts";
import { isBefore } from "../../version.ts";
import type { Draft, Given } from "../blocks.ts";
import type { BlockContext, Conversion, TemplateLookup, TypeConversion } from "../schema.ts";
import { isSetCondition, joined, mayBeBlank } from "../terms.ts";
import { containerAttributes, vmAttributes } from "./attributes.ts";
import { cloudInitDisk } from "./cloud-init-disk.ts";
import { convertContainer } from "./container.ts";
import { drop, dropAloud, HA_TYPE, rename } from "./guest.ts";
import { convertVm } from "./vm.ts";

const [OLD, NEW] = [telmate.connection.names, bpg.connection.names];
const SAME_SETTINGS: readonly Setting[] = ["endpoint", "insecure", "username", "password"];
const [POOL_TYPE] = bothNames("pool");

function token(given: Given, draft: Draft, context: BlockContext): void {
  const [id, secret] = [OLD.tokenId, OLD.tokenSecret].map((names) => given.take(names?.[0] ?? ""));
  if (id && secret) {
    const { text } = joined([...(id.term.parts ?? [id.term]), "=", ...(secret.term.parts ?? [secret.term])]);
    const unset = [id.term, secret.term].filter(mayBeBlank).map(isSetCondition);
    draft.set(
      "api_token",
      unset.length > 0 ? `${unset.join(" && ")} ? ${text} : null` : text,
      id.origin,
      secret.origin,
    );
  } else if (id ?? secret) {
    const message = `half of the token is left out, since bpg takes it whole: set ${NEW.token?.[1]} to ID=SECRET`;
    context.warn(given.origin.span, message);
  }
}

function providerBlock(given: Given, draft: Draft, context: BlockContext): void {
  for (const setting of SAME_SETTINGS) rename(given, OLD[setting]?.[0] ?? "", draft, NEW[setting]?.[0] ?? "");
  // bpg discards the path, so one that comes from a variable may stay.
  const endpoint = draft.args.get("endpoint");
  if (endpoint) draft.set("endpoint", endpoint.text.replace(/api2\/json\/?"$/, '"'), ...endpoint.origins);
  token(given, draft, context);
  rename(given, "pm_otp", draft, "otp");
  if (telmate.skipsVerificationByDefault(context.versions.from)) draft.setDefault("insecure", "true");
  drop(
    given,
    `version pm_debug pm_log_enable pm_log_file pm_log_levels pm_timeout pm_minimum_permission_check
    pm_minimum_permission_list pm_dangerously_ignore_unknown_attributes`,
  );
  dropAloud(
    given,
    "pm_parallel",
    context,
    `bpg has no such limit, and ${mention(tfpx("apply"))} keeps clones from colliding`,
  );
  dropAloud(given, "pm_proxy_server", context, "bpg takes its proxy from HTTPS_PROXY");
}

const POOL_ATTRIBUTES: Readonly<Record<string, string>> = { poolid: "pool_id", comment: "comment" };

const pool: TypeConversion = {
  type: POOL_TYPE,
  convert(given, draft, { versions }): void {
    for (const [name, target] of Object.entries(POOL_ATTRIBUTES)) rename(given, name, draft, target);
    // A pool has the default that a VM's description has.
    const { default: comment = "" } = telmateVm.fields.description as Field;
    if (!isBefore(versions.from, "3.0.0") && !given.args.has("comment")) draft.set("comment", renderValue(comment));
  },
  read(attribute, resource): ReturnType<TypeConversion["read"]> {
    if (attribute === "id") return { text: `"pools/\${${resource}.pool_id}"` };
    return POOL_ATTRIBUTES[attribute] ? { text: `${resource}.${POOL_ATTRIBUTES[attribute]}` } : undefined;
  },
  ignored: ([name]) => POOL_ATTRIBUTES[String(name)]?.split(" "),
};

function lookupFor(kind: "qemu" | "lxc"): TemplateLookup {
  const list = kind === "qemu" ? "vms" : "containers";
  return {
    type: `proxmox_virtual_environment_${list}`,
    name: kind === "qemu" ? "templates" : "container_templates",
    body: ["filter {", '  name = "template"', "  values = [true]", "}"],
    byName: (address) => `{ for template in ${address}.${list} : template.name => template... }`,
    read: (guests) => ({
      [list]: guests
        .filter(({ type, template }) => type === kind && template)
        .sort((a, b) => a.node.localeCompare(b.node) || a.vmid - b.vmid)
        .map(({ name = "", node, vmid }) => ({ name, node_name: node, vm_id: vmid })),
    }),
  };
}

const ADVICE: Readonly<Record<string, string>> = {
  proxmox_cloud_init_disk:
    "bpg builds no such ISO. Give the VM a cloud-init drive and snippets (cicustom) in its place, apply, and convert again.",
  proxmox_storage_iso:
    "Take it out of state with `state rm`, name the file by its id, and convert again. bpg's download_file can then manage new ones.",
  proxmox_lxc_disk:
    "Move it into a mountpoint block of its container, take it out of state with `state rm`, and convert again.",
};

export const telmateToBpg: Conversion = {
  from: telmate,
  to: bpg,
  oldest: "0.108.0",
  // Version 3 has only release candidates, and a range admits one only by naming one.
  versionFor: (constraints) => constraints.map((each) => /3\.\d+\.\d+-rc\d+/.exec(each)?.[0]).find(Boolean) ?? "2.9.14",
  isOwnType: (type) => type.startsWith("proxmox_"),
  types: new Map([
    [telmateVm.names[0], { type: vm.names[0], convert: convertVm, ...vmAttributes }],
    [lxc.names[0], { type: container.names[0], convert: convertContainer, ...containerAttributes }],
    ["proxmox_pool", pool],
    ["proxmox_cloud_init_disk", cloudInitDisk],
  ]),
  adviceFor: (type) => ADVICE[type] ?? "Move it to a root module of its own, and convert again.",
  providerBlock,
  environment: [
    ...SAME_SETTINGS.map((setting) => `${OLD[setting]?.[1]} becomes ${NEW[setting]?.[1]}`),
    `${OLD.tokenId?.[1]} and ${OLD.tokenSecret?.[1]} become ${NEW.token?.[1]}, as ID=SECRET`,
    `${OLD.proxy?.[1]} becomes HTTPS_PROXY`,
  ],
  identityOf(type, attributes): ReturnType<Conversion["identityOf"]> {
    const id = type === HA_TYPE ? attributes.resource_id : type === POOL_TYPE ? attributes.pool_id : undefined;
    return typeof id === "string" ? { id } : undefined;
  },
  lookupFor,
};
