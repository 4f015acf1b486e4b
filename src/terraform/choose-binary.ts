import { existsSync, readdirSync, statSync } from "node:fs";
import { delimiter, join, posix, resolve, win32 } from "node:path";
import { readText } from "../support/files.ts";
import type { Environment } from "../support/io.ts";
import { splitWords } from "./arguments.ts";
import { isEncryptedState, STATE_LIMIT_MIB } from "./state.ts";
import { localStatePath } from "./workspaces.ts";

export interface BinaryChoice {
  /** The root module or the Terragrunt unit, as an absolute path. */
  readonly directory: string;
  readonly env: Environment;
  /** `--binary`: a command, which may have arguments. */
  readonly binary?: string | undefined;
  /** What a relative path in that command starts from; the process's own directory by default. */
  readonly cwd?: string | undefined;
}

function registryOwner(text = ""): string | undefined {
  // OpenTofu can be told to use Terraform's registry, so any sign of it decides.
  if (/provider(?: |\[\\)"registry\.opentofu\.org\/|^# .*"tofu init"/m.test(text)) return "tofu";
  return /provider(?: |\[\\)"registry\.terraform\.io\//.test(text) ? "terraform" : undefined;
}

function ownerOf(directory: string, env: Environment): string | undefined {
  const names = readdirSync(directory);
  if (names.includes("terragrunt.hcl") || names.includes("terragrunt.hcl.json")) return "terragrunt";
  const byLockFile = registryOwner(readText(join(directory, ".terraform.lock.hcl"), 16));
  if (byLockFile) return byLockFile;
  const state = readText(localStatePath(directory, env), STATE_LIMIT_MIB) ?? "";
  if (isEncryptedState(state)) return "tofu";
  return registryOwner(state) ?? (names.some((name) => /\.tofu(\.json)?$/.test(name)) ? "tofu" : undefined);
}

function isOnPath(program: string, env: Environment): boolean {
  const file = process.platform === "win32" ? `${program}.exe` : program;
  return (env.PATH ?? "").split(delimiter).some((directory) => existsSync(join(directory, file)));
}

const WINDOWS_PATH = /^\s*["']?([a-z]:|\.\.?|\\)\\\S/i;

/** As a shell would split it, except that a path may have spaces, and that on Windows a backslash is part of a path. */
function wordsOf(command: string, name: string, cwd: string, platform: string): string[] {
  if (/[\\/]/.test(command) && isFile(resolve(cwd, command))) return [command];
  if (platform !== "win32" && !WINDOWS_PATH.test(command)) return splitWords(command, name);
  const escaped = command.replace(/'[^']*'|"[^"]*"|\\/g, (part) =>
    part[0] === "'" ? part : part.replaceAll("\\", "\\\\"),
  );
  return splitWords(escaped, name);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/**
 * The program and its leading arguments. An owner that is not installed is not replaced by the other binary,
 * because each drops parts of the other's state.
 */
export function chooseBinary(
  { directory, env, binary, cwd = "." }: BinaryChoice,
  platform: string = process.platform,
): readonly [string, ...string[]] {
  const [program, ...rest] = wordsOf(
    binary || env.TFPX_BINARY || "",
    binary ? "--binary" : "TFPX_BINARY",
    cwd,
    platform,
  );
  const paths = platform === "win32" ? win32 : posix;
  if (program) return [paths.basename(program) === program ? program : paths.resolve(cwd, program), ...rest];
  return [ownerOf(directory, env) ?? ["tofu", "terraform"].find((name) => isOnPath(name, env)) ?? "tofu"];
}
