import { vm } from "../checks/support.ts";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";

const A = `${BPG_VM}.a`;

async function moved(node) {
  const site = await estate({ files: { "main.tf": vm("a", `  node_name = "${node}"`) }, guests: { [A]: "alder" } });
  site.move({ [A]: "birch" });
  return { site, argv: ["check", "--require-cluster"] };
}

export const cases = [
  { code: "node-drift", provoke: () => moved("alder") },
  { code: "state-behind", provoke: () => moved("birch") },
];
