import { expect } from "vitest";
import {
  BPG,
  connectionEnvironment,
  liveRoot,
  requirementsOf,
  TELMATE,
  TELMATE_2,
  vmResource,
} from "../../providers-live/support/index.ts";
import { temporaryTree } from "../../support/tree.ts";

const VARIABLES = `variable "workers" {
  default = 2
}

variable "disk_size" {
  default = "20G"
}

locals {
  nodes  = ["alder", "birch"]
  subnet = "10.0.30.0/24"
}
`;

const textOnly = (files) => () => ({ cwd: temporaryTree(files) });

export const scenes = {
  whole: {
    provider: TELMATE,
    async start(context, provider) {
      const root = await liveRoot(context, provider, { files: { "main.tf": vmResource(provider, { label: "web" }) } });
      await root.apply();
      root.cluster.clearRecord();
      return root;
    },
    steps: { newVariables: (root) => Object.assign(root.env, connectionEnvironment(BPG, root.cluster)) },
    afterwards: ({ cluster }) => expect(cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]),
  },
  refused: {
    start: textOnly({
      "versions.tf": requirementsOf(TELMATE),
      "main.tf": vmResource(TELMATE, { label: "web", extra: 'smbios {\n    family = "web"\n  }' }),
    }),
  },
  text: { start: textOnly({ "versions.tf": requirementsOf(TELMATE_2), "variables.tf": VARIABLES }) },
};
