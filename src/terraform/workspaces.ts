import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { readText } from "../support/files.ts";
import type { Environment } from "../support/io.ts";
import { byteOrder } from "../support/text.ts";

export const DEFAULT_WORKSPACE = "default";
const WORKSPACES = "terraform.tfstate.d";

/** A file that `init` or `workspace` keeps. */
export function dataPath(directory: string, env: Environment, name: string): string {
  return resolve(directory, env.TF_DATA_DIR || ".terraform", name);
}

export function currentWorkspace(directory: string, env: Environment): string {
  return env.TF_WORKSPACE || readText(dataPath(directory, env, "environment"), 1)?.trim() || DEFAULT_WORKSPACE;
}

/** The workspaces of the local backend. `default` always exists, and comes first. */
export function localWorkspaces(directory: string): string[] {
  const parent = join(directory, WORKSPACES);
  const entries = existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [];
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  return [DEFAULT_WORKSPACE, ...names.sort(byteOrder)];
}

/** Where the local backend keeps the selected workspace's state, unless it is given a `path`. */
export function localStatePath(directory: string, env: Environment): string {
  const workspace = currentWorkspace(directory, env);
  return join(directory, workspace === DEFAULT_WORKSPACE ? "" : join(WORKSPACES, workspace), "terraform.tfstate");
}
