// Small configurations that would take without end. Each gives its files, and the place that the refusal must name.

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
const guest = (body) => `resource "proxmox_virtual_environment_vm" "vm" {\n  node_name = "alder"\n  ${body}\n}\n`;
const named = (expression) => ({ "main.tf": guest(`name = ${expression}`) });

/** Forty locals, each made of the one before it. A guest reads the last. */
const doubling = (first, next, use = (last) => last) => ({
  "locals.tf": `locals {\n  v0 = ${first}\n${lines(40, (index) => `  v${index + 1} = ${next(`local.v${index}`)}`)}\n}\n`,
  "main.tf": `variable "unset" {}\n${guest(`name = ${use("local.v40")}`)}`,
});
const doubledList = (use) => doubling("[1]", (last) => `[${last}, ${last}]`, use);
const call = (name, source, more = "") => `module "${name}" {\n  source = "${source}"\n${more}}\n`;
const THOUSAND = "range(1000)";

/** Those that were first reported. */
export const REPORTED = {
  "three nested loops": [
    () => named(`length([for a in ${THOUSAND} : [for b in ${THOUSAND} : [for c in ${THOUSAND} : a]]])`),
    /main\.tf:3/,
  ],
  "26 levels of modules that each call two": [
    () => ({
      "main.tf": call("top", "./m0"),
      ...Object.fromEntries(
        Array.from({ length: 26 }, (_, level) => [
          `m${level}/main.tf`,
          call("a", `../m${level + 1}`) + call("b", `../m${level + 1}`),
        ]),
      ),
      "m26/main.tf": guest(""),
    }),
    /m\d+\/main\.tf:\d/,
  ],
  "a count of 50000 inside another": [
    () => ({ "main.tf": call("m", "./m", "  count = 50000\n"), "m/main.tf": guest("count = 50000") }),
    /main\.tf:3/,
  ],
  "a file of 15 MB": [() => ({ "main.tf": `locals {\n${"  a = 1\n".repeat(1_900_000)}}\n` }), /main\.tf/],
  "a string doubled 40 times": [() => doubling('"x"', (last) => `"\${${last}}\${${last}}"`), /locals\.tf:\d+/],
};

const ANY_LINE = /\.(tf|hcl|yaml|tftpl):\d+/;
const KINDRED = {
  "a list that holds another twice": () => doubledList(),
  "that list as JSON": () => doubledList((last) => `jsonencode(${last})`),
  "that list flattened": () => doubledList((last) => `length(flatten(${last}))`),
  "that list compared": () => doubledList((last) => `${last} == ${last}`),
  "that list in a set": () => doubledList((last) => `length(toset([${last}]))`),
  "that list marked as sensitive": () => doubledList((last) => `length(sensitive(${last}))`),
  "a list doubled by concat": () => doubling("[1]", (last) => `concat(${last}, ${last})`),
  "a map merged with itself": () => doubling("{ a = 1 }", (last) => `merge(${last}, ${last})`),
  "an unknown merged with itself": () => doubling("var.unset", (last) => `merge(${last}, ${last})`),
  "a fallback on itself": () => doubling("coalesce(null, null)", (last) => `try(${last}, ${last})`),
  "a string doubled by join": () => doubling('"x"', (last) => `join(${last}, ["", "", ""])`),
  "a string doubled by replace": () => doubling('"x"', (last) => `replace(${last}, "x", "xx")`),
  "a string doubled by a pattern": () => doubling('"x"', (last) => `replace(${last}, "/x/", "xx")`),
  "a wide format": () => named('length(split("", format("%400000000s", "")))'),
  "a product of three sets": () => named(`length(setproduct(${THOUSAND}, ${THOUSAND}, ${THOUSAND}))`),
  "nested dynamic blocks": () => ({
    "main.tf": guest(`${`dynamic "a" {\nfor_each = ${THOUSAND}\ncontent {\n`.repeat(3)}${"}\n}\n".repeat(3)}`),
  }),
  "nested loops in a template": () => ({
    ...named('templatefile("a.tftpl", {})'),
    "a.tftpl": `${`%{ for a in ${THOUSAND} }`.repeat(3)}x${"%{ endfor }".repeat(3)}`,
  }),
  "many files below the limit": () =>
    Object.fromEntries(["a", "b", "c", "d"].map((name) => [`${name}.tf`, "locals {}\n".repeat(400_000)])),
  "a YAML file of 15 MB": () => ({ ...named('yamldecode(file("a.yaml"))[0]'), "a.yaml": "- 1\n".repeat(3_750_000) }),
  "nested loops in a Terragrunt unit": () => ({
    "main.tf": guest(""),
    "terragrunt.hcl": `inputs = { a = [for a in ${THOUSAND} : [for b in ${THOUSAND} : [for c in ${THOUSAND} : a]]] }\n`,
  }),
  "deep brackets on a long chain": () => ({
    "locals.tf": `locals {\n  v0 = 1\n${lines(140, (index) => `  v${index + 1} = ${"(".repeat(90)}local.v${index}${")".repeat(90)}`)}\n}\n`,
    ...named("local.v140"),
  }),
  "a slow pattern in a loop": () =>
    named(`length([for a in ${THOUSAND} : regexall("a*a*b", "\${a}${"a".repeat(400)}")])`),
  "a fileset that backtracks": () => ({
    ...named(`length(fileset(".", "${"*a".repeat(14)}*b"))`),
    ["a".repeat(99)]: "",
  }),
  "a dense file below the limit": () => ({ "main.tf": `locals {\n  a = [${"1,".repeat(2_000_000)}]\n}\n` }),
  "a dense YAML file below the limit": () => ({
    ...named('yamldecode(file("a.yaml"))[0]'),
    "a.yaml": "- 1\n".repeat(1_900_000),
  }),
  "a pattern that backtracks": () => named(`regex("${"a*".repeat(12)}b", "${"a".repeat(300)}")`),
};

export const RUNAWAYS = {
  ...REPORTED,
  ...Object.fromEntries(Object.entries(KINDRED).map(([name, files]) => [name, [files, ANY_LINE]])),
};
