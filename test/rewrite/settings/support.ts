import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeChange } from "../../../src/changes/write.ts";
import { ChangeDraft } from "../../../src/drift/change.ts";
import { editSettings } from "../../../src/drift/edit-settings.ts";
import { editContextOf } from "../../../src/project/neighbours.ts";
import { destinationOf, Project } from "../../../src/project/project.ts";
import { proveChange } from "../../../src/rewrite/proof.ts";
import { tfpx } from "../../../src/support/cure.ts";
import { stateOf } from "../../support/states.ts";
import { readTree, temporaryTree } from "../../support/tree.ts";

const words = (value) => String([value].flat().join(";").split(/[;,]/).filter(Boolean).sort());

export const set = (path, value, accepts) => ({ kind: "set", path, value, accepts });
export const tags = (value) => set("tags", value, (given) => words(given ?? "") === words(value));
export const remove = (path) => ({ kind: "remove", path });
export const add = (path, values, defaults = {}) => ({
  kind: "add",
  path,
  values: new Map(Object.entries(values)),
  defaults: new Map(Object.entries(defaults)),
  accepts: () => false,
});

/** A root module whose settings can be edited again and again. An item of an instance's list is one request. */
export function rootModule(files) {
  const directory = temporaryTree(files);
  mkdirSync(join(directory, ".git"));
  const stateFile = join(temporaryTree({ "state.json": stateOf([]) }), "state.json");
  const options = { directory, cwd: directory, env: {}, variables: [], stateFile, connection: {} };
  return async (edits, flags = {}) => {
    const project = await Project.open(options);
    const draft = new ChangeDraft(project);
    const requests = Object.entries(edits).flatMap(([address, own]) =>
      own.map((each) => ({ address, setting: "setting", shown: "VALUE", edits: [each].flat() })),
    );
    const outcomes = await editSettings(draft, requests, { ...flags, rerun: tfpx("sync") });
    const change = draft.build("test");
    expect(proveChange(await editContextOf(project), change)).toEqual([]);
    await writeChange(change, destinationOf(options));
    const said = requests.map((request) => outcomes.get(request));
    return { files: readTree(directory), said: said.map((each) => each.message ?? each.map(({ how }) => how).join()) };
  };
}

/** In a text, «old→new» marks what an edit changes. */
export function sides(marked) {
  const side = (index) =>
    Object.fromEntries(
      Object.entries(marked).flatMap(([path, text]) => {
        const own = text.replace(/«([^→]*)→([^»]*)»/g, (_, ...parts) => parts[index]);
        return own === "" ? [] : [[path, own]];
      }),
    );
  return [side(0), side(1)];
}

/** The edits give the marked changes and no others, with either line ending. */
export async function expectEdits(marked, edits) {
  for (const ending of ["\n", "\r\n"]) {
    const [before, after] = sides(
      Object.fromEntries(Object.entries(marked).map(([path, text]) => [path, text.replaceAll("\n", ending)])),
    );
    const { files, said } = await rootModule(before)(edits);
    expect(files, said.join("\n")).toEqual(after);
  }
}

export const WEB = 'x_vm.vm["web"]';
export const DB = 'x_vm.vm["db"]';
export const ONE = "x_vm.vm";

export const single = (body) => `resource "x_vm" "vm" {\n${body}\n}\n`;
export const each = (body, guests = "var.guests") => single(`  for_each = ${guests}\n\n${body}`);
export const typed = (attributes) => `variable "guests" {\n  type = map(object({ ${attributes} }))\n}\n`;

/** A block over a typed map, whose entry `web` is as given. */
export const overMap = (attributes, body, web, db = "{}") => ({
  "main.tf": typed(attributes) + each(body),
  "terraform.tfvars": `guests = {\n  db = ${db}\n\n  web = ${web}\n}\n`,
});

export const overYaml = (body, yaml) => ({
  "main.tf": each(body, 'yamldecode(file("guests.yaml"))'),
  "guests.yaml": yaml,
});
