// Where the node is written. Every guest starts on alder.
//
// A source gives `files`, of which `holder` has the node's name, and either `data`, an expression for the node or for a
// map of entries, or `nodeOf(at)`. `at` has an instance's `key` and `index` as expressions.
import { stringify } from "yaml";
import { block, hcl } from "./hcl.ts";

export const PLACEMENT = "main/placement.tf";

const forBoth = (entry) => ({ a: entry, b: { ...entry } });
const written = ({ hasEntries }) => (hasEntries ? forBoth({ node: "alder" }) : "alder");

const declared = (text, more) => ({ holder: PLACEMENT, ...more, files: { [PLACEMENT]: text, ...more.files } });

const variable = ({ isSensitive }, lines, more = {}) =>
  declared(block('variable "placement"', ...lines, isSensitive && "sensitive = true"), {
    data: "var.placement",
    isMarked: isSensitive,
    ...more,
  });

const inVariableFile = (drawn, holder, text, more) =>
  variable(drawn, ["type = any"], { holder, files: { [holder]: text }, ...more });

function inDataFile(name, text, decode) {
  const holder = `inventory/${name}`;
  const locals = block("locals", `placement = ${decode(`"\${path.module}/../${holder}"`)}`);
  return declared(locals, { data: "local.placement", holder, files: { [holder]: text } });
}

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const SOURCES = {
  literal: (drawn) => ({ data: hcl(written(drawn)) }),
  local: (drawn) => declared(block("locals", `placement = ${hcl(written(drawn))}`), { data: "local.placement" }),
  "variable default": (drawn) => variable(drawn, [`default = ${hcl(written(drawn))}`]),
  tfvars: (drawn) => inVariableFile(drawn, "main/terraform.tfvars", `placement = ${hcl(written(drawn))}\n`),
  "tfvars.json": (drawn) => inVariableFile(drawn, "main/site.auto.tfvars.json", json({ placement: written(drawn) })),
  "var-file"(drawn) {
    const path = drawn.pick("var-file's path", ["main/prod.tfvars", "main/env/prod.tfvars", "vars/prod.tfvars"]);
    return inVariableFile(drawn, path, `placement = ${hcl(written(drawn))}\n`, { variableFile: path });
  },
  YAML: (drawn) =>
    inDataFile("site.yaml", stringify({ placement: written(drawn) }), (path) => `yamldecode(file(${path})).placement`),
  JSON: (drawn) =>
    inDataFile("site.json", json({ placement: written(drawn) }), (path) => `jsondecode(file(${path})).placement`),
  CSV: ({ hasEntries }) =>
    hasEntries
      ? inDataFile(
          "site.csv",
          "name,node\na,alder\nb,alder\n",
          (path) => `{ for row in csvdecode(file(${path})) : row.name => row }`,
        )
      : inDataFile("site.csv", "site,node\nhome,alder\n", (path) => `csvdecode(file(${path}))[0].node`),
  "module argument": (drawn) => ({ data: hcl(written(drawn)) }),
  "module default": () => ({}),
  "optional()"(drawn) {
    const entry = 'object({ node = optional(string, "alder") })';
    return drawn.hasEntries
      ? variable(drawn, [`type = map(${entry})`, `default = ${hcl(forBoth({}))}`])
      : variable(drawn, [`type = ${entry}`, "default = {}"], { data: "var.placement.node" });
  },
  "list by index": ({ hasEntries }) =>
    declared(block("locals", `nodes = ${hasEntries ? '["alder", "alder"]' : '["alder", "birch", "cedar"]'}`), {
      nodeOf: ({ index }) => `local.nodes[${hasEntries ? index : 0}]`,
    }),
  "template string": ({ hasEntries }) =>
    declared(block("locals", `stem = ${hcl(hasEntries ? { a: "ald", b: "ald" } : "ald")}`), {
      nodeOf: ({ key }) => `"\${local.stem${hasEntries ? `[${key}]` : ""}}er"`,
    }),
  templatefile: (drawn) =>
    inDataFile(
      "site.yaml.tftpl",
      `site: \${site}\n${stringify({ placement: written(drawn) })}`,
      (path) => `yamldecode(templatefile(${path}, { site = "home" })).placement`,
    ),
  "data source": ({ hasEntries }) =>
    declared(block('data "external" "placement"', 'program = ["echo", jsonencode({ a = "alder", b = "alder" })]'), {
      nodeOf: ({ key }) => `data.external.placement.result[${hasEntries ? key : '"a"'}]`,
    }),
};
