import { BPG } from "../../providers-live/support/providers.ts";
import { edit, example } from "../example.ts";

export const scenes = {
  ignored: {
    provider: BPG,
    start: example((site) => {
      edit(site, /^resource .* "(web|dns)" \{\n/gm, "$&  lifecycle {\n    ignore_changes = [node_name]\n  }\n");
      for (const vmid of [101, 201]) site.cluster.move(vmid, "birch");
    }),
    endsEmpty: true,
  },
  generated: { provider: BPG, start: example() },
  renamed: { provider: BPG, start: example((site) => edit(site, '"web" {', '"frontend" {')), endsEmpty: true },
};
