import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { writeAtomically } from "../support/atomic-file.ts";
import { command, mention } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { listed } from "../support/text.ts";
import { Binary, type BinaryOptions } from "./binary.ts";
import { withoutNeedlessPulls } from "./local-state.ts";
import { isEncryptedState, STATE_LIMIT_MIB } from "./state.ts";
import { type StateBackend, StateStore } from "./state-store.ts";
import { currentWorkspace, DEFAULT_WORKSPACE, localStatePath } from "./workspaces.ts";

export interface StateOptions extends BinaryOptions {
  /** `--state`, absolute or relative to `directory`. No binary is run when it is given. */
  readonly stateFile?: string | undefined;
  /** Lets a write create `stateFile`. Otherwise a missing file is taken for a mistyped name. */
  readonly mayCreate?: boolean | undefined;
}

export function openState(options: StateOptions): StateStore {
  const { directory, stateFile, mayCreate = false } = options;
  return new StateStore(stateFile ? fileBackend(resolve(directory, stateFile), mayCreate) : binaryBackend(options));
}

/** `state pull` would create a workspace that does not exist, and report that it is empty. */
async function assertWorkspace(binary: Binary, workspace: string): Promise<void> {
  if (workspace === DEFAULT_WORKSPACE) return;
  const known = await binary.workspaceList();
  if (known.includes(workspace)) return;
  throw new UserError(
    `workspace "${workspace}" does not exist; this backend has ${listed(known, 10) || "none"}`,
    `Correct TF_WORKSPACE, or choose a workspace with ${mention(command(binary.name, "workspace", "select"))}.`,
  );
}

function binaryBackend(options: StateOptions): StateBackend {
  const { directory, env } = options;
  const binary = new Binary(options);
  const workspace = currentWorkspace(directory, env);
  let checked: Promise<void> | undefined;
  const transfers: Pick<StateBackend, "pull" | "push"> = {
    async pull(): Promise<string> {
      checked ??= assertWorkspace(binary, workspace);
      await checked;
      return binary.statePull();
    },
    push: (text, onStart) => binary.statePush(text, onStart),
  };
  // Terragrunt or a wrapper may run the binary in another directory.
  const isPlain = binary.command.length === 1 && /^(tofu|terraform)$/.test(binary.name);
  return {
    location: { workspace },
    name: `the state of workspace "${workspace}"`,
    isEncrypted: () =>
      Boolean(env.TF_ENCRYPTION) || isEncryptedState(readText(localStatePath(directory, env), STATE_LIMIT_MIB) ?? ""),
    assertUnlocked: () => binary.probeLock(),
    ...(isPlain ? withoutNeedlessPulls(transfers, directory, env) : transfers),
  };
}

function readStateFile(path: string, mayCreate: boolean): string {
  const text = readText(path, STATE_LIMIT_MIB);
  if (text === undefined && !mayCreate) throw new UserError(`${path}: no such file`, "Check the path after --state.");
  if (text && isEncryptedState(text)) {
    throw new UserError(
      `${path}: this state is encrypted`,
      "Leave out --state, so that OpenTofu decrypts it, and give tfpx the passphrase as you give it to `plan`.",
    );
  }
  return text ?? "";
}

/** Node cannot take the `fcntl` lock that Terraform holds, so the label beside it is the only sign of a run. */
function assertNotInUse(path: string): void {
  const label = join(dirname(path), `.${basename(path)}.lock.info`);
  if (!existsSync(label)) return;
  throw new UserError(
    `${path}: locked by a run of Terraform or OpenTofu`,
    `Wait for that run to end, then run tfpx again. If none is in progress, delete ${label}.`,
  );
}

function fileBackend(path: string, mayCreate: boolean): StateBackend {
  const file = existsSync(path) ? realpathSync(path) : path;
  const assertUnlocked = async (): Promise<void> => {
    for (const each of [path, file]) assertNotInUse(each);
  };
  return {
    location: { file },
    name: path,
    isEncrypted: () => false,
    pull: async () => readStateFile(path, mayCreate),
    assertUnlocked,
    async push(text): Promise<void> {
      await assertUnlocked();
      writeAtomically(path, text, 0o600);
    },
  };
}
