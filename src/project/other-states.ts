// Reads the states beside our own. It never runs `init` or Terragrunt, since both write into the directory.

import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { dataDirectoryOf } from "../hcl/configuration/configuration.ts";
import { readDefinition } from "../hcl/configuration/definition.ts";
import { backendBlockOf } from "../hcl/configuration/requirements.ts";
import { workingDirectory } from "../hcl/configuration/working-directory.ts";
import type { Files } from "../hcl/source.ts";
import { constantOf } from "../hcl/syntax/walk.ts";
import { cachedCopies } from "../hcl/terragrunt/source.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { parseJson } from "../support/text.ts";
import { Binary, type BinaryOptions } from "../terraform/binary.ts";
import { isEncryptedState, parseState, STATE_LIMIT_MIB, type State } from "../terraform/state.ts";
import { DEFAULT_WORKSPACE } from "../terraform/workspaces.ts";

export interface OtherState {
  /** Undefined if not even the workspaces could be listed. */
  readonly workspace: string | undefined;
  readonly state: State | undefined | UserError;
}

interface Backend {
  readonly type: string;
  /** The settings of the local backend. */
  readonly path?: string | null | undefined;
  readonly workspace_dir?: string | null | undefined;
}

const setting = z.catch(z.nullish(z.string()), undefined);
const recordSchema = z.object({
  backend: z.object({ type: z.string(), config: z.object({ path: setting, workspace_dir: setting }) }),
});

/** What `init` recorded. */
function initialisedBackend(options: BinaryOptions): Backend | undefined {
  const text = readText(join(dataDirectoryOf(options), "terraform.tfstate"), STATE_LIMIT_MIB);
  const backend = recordSchema.safeParse(parseJson(text ?? "")).data?.backend;
  return backend && { type: backend.type, ...backend.config };
}

/** The directory in which the binary runs, and the backend that the text asks for. */
function declaredBackend(files: Files, options: BinaryOptions): { options: BinaryOptions; backend: Backend } {
  const { unit, ...working } = workingDirectory(files, options);
  const definition = readDefinition(working.files, working.directory, "tofu");
  const block = backendBlockOf(definition);
  const [path, workspace_dir] = ["path", "workspace_dir"].map((name) => {
    const written = block?.body.attributes.get(name)?.value;
    return written && String(constantOf(written) ?? "");
  });
  const type = block ? (block.labels[0] ?? "cloud") : "local";
  if (!unit) return { options, backend: { type, path, workspace_dir } };
  const [directory = options.directory] = cachedCopies(files, options.directory, unit.subdirectory);
  const lock = readText(join(directory, ".terraform.lock.hcl"), 16) ?? "";
  const binary = options.env.TG_TF_PATH ?? (lock.includes('"registry.terraform.io/') ? "terraform" : "tofu");
  return { options: { ...options, directory, binary }, backend: { type, path, workspace_dir, ...unit.backend } };
}

/** The state of each workspace of a root module or unit, but for `except`. */
export async function readStates(files: Files, root: BinaryOptions, except?: string): Promise<OtherState[]> {
  const read = async (): Promise<OtherState[]> => {
    const { options, backend: declared } = declaredBackend(files, root);
    const recorded = initialisedBackend(options);
    const backend = recorded?.type === declared.type ? recorded : declared;
    const isLocal = backend.type === "local" && backend.path !== "";
    if (!isLocal && backend !== recorded) throw new UserError("its backend is not initialised", "Run `init` there.");
    const binary = (workspace: string): Binary =>
      new Binary({ ...options, env: { ...options.env, TF_WORKSPACE: workspace } });
    const parent = resolve(options.directory, backend.workspace_dir || "terraform.tfstate.d");
    const textOf = async (workspace: string): Promise<string> => {
      const file = workspace === DEFAULT_WORKSPACE ? backend.path : join(parent, workspace, "terraform.tfstate");
      const text =
        isLocal && (readText(resolve(options.directory, file ?? "terraform.tfstate"), STATE_LIMIT_MIB) ?? "");
      return text === false || isEncryptedState(text) ? binary(workspace).statePull() : text;
    };
    // This backend has no workspaces, and fails when asked for them.
    const listed = isLocal || backend.type === "http" ? [] : await binary(DEFAULT_WORKSPACE).workspaceList();
    const local = isLocal ? files.list(parent).flatMap(({ name, isDirectory }) => (isDirectory ? name : [])) : [];
    const states: OtherState[] = [];
    for (const workspace of listed.length > 0 ? listed : [DEFAULT_WORKSPACE, ...local]) {
      if (workspace === except) continue;
      const state = textOf(workspace).then((text) => parseState(text, "its state"));
      states.push({ workspace, state: await state.catch(orUserError) });
    }
    return states;
  };
  return read().catch((error) => [{ workspace: undefined, state: orUserError(error) }]);
}
