// How the node gets from its source to the guest.
import { requirementsOf } from "../providers-live/support/providers.ts";
import { block, GUEST_MODULE, guest, guestAddress, MAIN, nodeArgument, output, vmidArgument } from "./hcl.ts";

const SETTINGS = block("locals", "settings = {", "  a = { cores = 1 }", "  b = { cores = 2 }", "}");

/** Each gives what it declares, and the expression for an instance. `nodeOf` is the source's. */
export const PASSAGES = {
  direct: (nodeOf) => ["", nodeOf],
  for: (nodeOf) => [
    block(
      "locals",
      `node_of = { for index, name in local.names : name => ${nodeOf({ key: "name", index: "index" })} }`,
    ),
    ({ key }) => `local.node_of[${key}]`,
  ],
  merge: (nodeOf) => [SETTINGS, (at) => `merge({ node = ${nodeOf(at)} }, local.settings[${at.key}]).node`],
  lookup: (nodeOf) => [SETTINGS, (at) => `lookup(local.settings[${at.key}], "node", ${nodeOf(at)})`],
  try: (nodeOf) => [SETTINGS, (at) => `try(local.settings[${at.key}].node, ${nodeOf(at)})`],
  coalesce: (nodeOf) => [
    block('variable "overrides"', "type = map(object({ node = optional(string) }))", "default = { a = {}, b = {} }"),
    (at) => `coalesce(var.overrides[${at.key}].node, ${nodeOf(at)})`,
  ],
  conditional: (nodeOf) => [
    block('variable "is_test"', "default = false"),
    (at) => `(var.is_test ? "cedar" : ${nodeOf(at)})`,
  ],
  function: (nodeOf) => ["", (at) => `lower(${nodeOf(at)})`],
};

/** The meta-argument of the guests' block, and how its body names an instance. `entries` is a map to go through. */
export function repetitionOf({ repetition }, entries) {
  if (repetition === "single") return { at: { key: '"a"', index: "0" } };
  if (repetition === "count")
    return { line: "count = length(local.names)", at: { key: "local.names[count.index]", index: "count.index" } };
  const at = { key: "each.key", index: "index(local.names, each.key)", entry: entries && "each.value" };
  return { line: `for_each = ${entries ?? "toset(local.names)"}`, at };
}

/** The guest that moves, or its like. `own` holds what its other arguments take from the node. */
function placedGuest(drawn, own, node, vmid, ...lines) {
  const text = guest(
    drawn,
    "this",
    node,
    vmid,
    ...lines,
    own.description && `description = "on-\${${node}}"`,
    drawn.ignoresNode && `lifecycle {\n    ignore_changes = [${nodeArgument(drawn)}]\n  }`,
  );
  return own.cloneSource ? text.replace(/(9000\n +node_name = )"alder"/, (_all, start) => start + node) : text;
}

/** A call of the outermost module. Without `node`, it leaves that to the default. */
export function call({ nesting }, label, node, vmid, ...lines) {
  const source = `source = "../modules/${nesting === "two modules" ? "site" : "guest"}"`;
  return block(`module "${label}"`, source, ...lines, node && `node = ${node}`, `vmid = ${vmid}`);
}

function attributeNames(drawn) {
  const readsCurrent = drawn.provider.name === "telmate" && drawn.type === "VM" && drawn.chance("current_node", 0.5);
  return { node: readsCurrent ? "current_node" : nodeArgument(drawn), vmid: vmidArgument(drawn), id: "id" };
}

function addModules(site) {
  const { drawn } = site;
  const isMarked = drawn.isSensitive && drawn.source === "module default";
  const start = [
    requirementsOf(drawn.provider),
    block(
      'variable "node"',
      drawn.source === "module default" ? 'default = "alder"' : "type = string",
      isMarked && "sensitive = true",
    ),
    block('variable "vmid"', "type = number"),
    output("given", "var.node"),
  ];
  const hasCount = drawn.nesting === "module with count";
  const first = guestAddress(drawn, "this") + (hasCount ? "[0]" : "");
  const names = Object.entries(attributeNames(drawn));
  site.add(
    GUEST_MODULE,
    ...start,
    placedGuest(
      drawn,
      site.own,
      "var.node",
      hasCount ? "var.vmid + 20 * count.index" : "var.vmid",
      hasCount && "count = 2",
    ),
    ...names.map(([name, attribute]) => output(name, `${first}.${attribute}`)),
  );
  if (drawn.nesting !== "two modules") return;
  site.add(
    "modules/site/main.tf",
    ...start,
    block('module "guest"', 'source = "../guest"', "node = var.node", "vmid = var.vmid"),
    ...names.map(([name]) => output(name, `module.guest.${name}`)),
  );
}

/** An expression of the root module for the moved guest's `node`, `vmid` or `id`, or the node that its module is `given`. */
export function movedAttribute(drawn, name) {
  const key = { single: "", count: `[${drawn.moved}]`, for_each: `["${"ab"[drawn.moved]}"]` }[drawn.repetition];
  return drawn.nesting === "root"
    ? `${guestAddress(drawn, "this")}${key}.${attributeNames(drawn)[name]}`
    : `module.guests${key}.${name}`;
}

/** Writes the guests of which one will move. */
export function addGuests(site, { line, at }) {
  const { drawn, own } = site;
  const [node, vmid] = [site.routed?.(at), `local.base + ${at.index}`];
  const provider = own.provider && `proxmox.on[${site.unmarked(node)}]`;
  if (drawn.nesting === "root") {
    site.add(MAIN, placedGuest(drawn, own, node, vmid, line, provider && `provider = ${provider}`));
    return;
  }
  addModules(site);
  site.add(MAIN, call(drawn, "guests", node, vmid, line, provider && `providers = { proxmox = ${provider} }`));
}
