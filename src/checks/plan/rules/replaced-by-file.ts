import { actionOf, managed, replacedBy } from "../../../providers/planned.ts";
import { valueAt } from "../../../terraform/attribute-path.ts";
import type { Plan } from "../../../terraform/plan.ts";
import { nameOf, type PlanRule, type Suspect } from "../evidence.ts";

interface Culprit {
  /** The guest's argument that holds the file's id. */
  readonly path: string;
  readonly file: string;
  readonly node: string;
  readonly isNodeDown: boolean;
}

/** Files whose id the guest holds, and that are made again because of their node and not their content. */
export function filesToBlame({ action, change, type, provider, cluster }: Suspect, plan: Plan): Culprit[] {
  const paths =
    action === "replace" ? replacedBy(change).filter((path) => type.replacingFileArguments?.test(path)) : [];
  return paths.flatMap((path) =>
    managed([...plan.drift, ...plan.changes]).flatMap((file) => {
      const fileType = provider.fileTypes.get(file.type);
      const node = file.before && fileType?.read(file.before)?.node;
      if (!fileType || !node || file.before?.id !== valueAt(change.before, path)) return [];
      const isNodeDown = plan.drift.includes(file) && actionOf(file) === "delete" && !cluster.nodes.get(node)?.online;
      return isNodeDown || replacedBy(file).includes(fileType.nodeArgument)
        ? [{ path, file: file.address, node, isNodeDown }]
        : [];
    }),
  );
}

export const replacedByFile: PlanRule = {
  id: "replaced-by-file",
  summary: "a guest is replaced because a file that it was made from is on a dead node, or changes node",
  check: ({ suspects, plan }) =>
    suspects.flatMap((suspect) => {
      const [culprit] = filesToBlame(suspect, plan);
      if (!culprit) return [];
      const { path, file, node, isNodeDown } = culprit;
      const because = isNodeDown
        ? `is on ${node}, which is down, and the provider takes it for deleted`
        : `leaves ${node}`;
      return {
        address: suspect.address,
        cause: `${nameOf(suspect)} would be destroyed and created again, because ${file}, its ${path}, ${because}`,
        cure: isNodeDown
          ? `Run \`tfpx sync-nodes\`, which points a file on shared storage at a node that is up. Otherwise wait for ${node}, or add ${path} to ignore_changes.`
          : `Leave the file on ${node} and let \`tfpx sync-nodes\` change the guests' node alone, or add ${path} to ignore_changes.`,
      };
    }),
};
