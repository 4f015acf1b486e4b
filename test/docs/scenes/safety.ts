import { rmSync } from "node:fs";
import { BPG } from "../../providers-live/support/providers.ts";
import { estate } from "../../support/estate.ts";
import { httpBackend } from "../../support/http-backend.ts";
import { BPG_VM } from "../../support/states.ts";
import { writeTree } from "../../support/tree.ts";
import { edit, example, mustRun } from "../example.ts";

const moved = example(({ cluster }) => cluster.move(101, "birch"));

const FROM_VARIABLES = {
  "main.tf": `variable "wiki" {}\n\nresource "${BPG_VM}" "wiki" {\n  node_name = var.wiki.host\n}\n`,
  "terraform.tfvars": 'wiki = { host = "alder", login = "not for the log" }\n',
};

export const scenes = {
  undo: { start: moved },
  edited: {
    start: moved,
    steps: {
      async followAndEdit(site, run) {
        await mustRun(run, "tfpx sync-nodes");
        edit(site, '"birch"', '"cedar"');
      },
    },
  },
  saved: { start: moved, endsEmpty: true },
  preview: {
    async start() {
      const site = await estate({ files: FROM_VARIABLES, guests: { [`${BPG_VM}.wiki`]: "alder" } });
      site.cluster.move(100, "birch");
      return site;
    },
  },
  backend: {
    provider: BPG,
    start: example(async (site) => {
      const backend = await httpBackend();
      backend.state = site.read("terraform.tfstate");
      rmSync(`${site.cwd}/terraform.tfstate`);
      writeTree(site.cwd, { "backend.tf": backend.block });
      await site.run("init", "-input=false");
      site.cluster.move(101, "birch");
      backend.intercept = (method) => method === "POST" && 504;
      Object.assign(site, { backend, masks: [[/127\.0\.0\.1:\d+(?=\/state)/g, "state.example"]] });
    }),
    steps: { recovered: ({ backend }) => Object.assign(backend, { intercept() {} }) },
    endsEmpty: true,
  },
};
