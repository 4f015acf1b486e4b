import type { Clusters } from "../../project/clusters.ts";
import type { Project } from "../../project/project.ts";
import { observe } from "../engine.ts";
import { type NodeStatus, nodeStatus } from "./compare.ts";

export async function survey(project: Project, clusters: Clusters): Promise<NodeStatus> {
  return nodeStatus(await observe(project, clusters));
}
