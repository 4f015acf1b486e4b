import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { MIB } from "../support/files.ts";
import type { Environment } from "../support/io.ts";
import { isEncryptedState, STATE_LIMIT_MIB } from "./state.ts";
import type { StateBackend } from "./state-store.ts";
import { dataPath, localStatePath } from "./workspaces.ts";

type Transfers = Pick<StateBackend, "pull" | "push">;

interface Stored {
  readonly bytes: Buffer;
  readonly digest: string;
}

function readStored(directory: string, env: Environment): Stored | undefined {
  // `init` records any backend here. A state file beside such a configuration is only a leftover.
  if (existsSync(dataPath(directory, env, "terraform.tfstate"))) return undefined;
  try {
    const path = localStatePath(directory, env);
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > STATE_LIMIT_MIB * MIB) return undefined;
    const bytes = readFileSync(path);
    return { bytes, digest: createHash("sha256").update(bytes).digest("hex") };
  } catch {
    // The binary says what is wrong, if anything is.
    return undefined;
  }
}

function isSameVersion({ bytes }: Stored, pulled: string): boolean {
  const heads = [bytes.toString("utf8", 0, 500), pulled.slice(0, 500)];
  const [a, b] = heads.map((head) => /"serial": ?(\d+),\s*"lineage": ?"([^"]+)"/.exec(head));
  return Boolean(a && b && a[1] === b[1] && a[2] === b[2]);
}

/**
 * Without a backend, `state pull` only prints a file. Once a pull has shown that this file is the state, the file itself
 * says whether another run has written since, and what a push has stored. In any doubt the binary is asked again.
 */
export function withoutNeedlessPulls(binary: Transfers, directory: string, env: Environment): Transfers {
  let known: { readonly digest: string; readonly pulled: string } | undefined;
  return {
    async pull(): Promise<string> {
      const before = readStored(directory, env)?.digest;
      if (known && known.digest === before) return known.pulled;
      known = undefined;
      const pulled = await binary.pull();
      const after = readStored(directory, env);
      if (after && after.digest === before && isSameVersion(after, pulled)) known = { digest: before, pulled };
      return pulled;
    },
    async push(text, onStart): Promise<void> {
      const before = known;
      known = undefined;
      await binary.push(text, onStart);
      const after = before && readStored(directory, env);
      if (!after || after.digest === before.digest) return;
      const pulled = after.bytes.toString();
      if (!isEncryptedState(pulled)) known = { digest: after.digest, pulled };
    },
  };
}
