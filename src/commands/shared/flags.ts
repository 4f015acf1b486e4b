import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { ArgumentsCamelCase, InferredOptionTypes, Options } from "yargs";
import type { ProjectOptions } from "../../project/project.ts";
import { UserError } from "../../support/errors.ts";
import type { Io } from "../../support/io.ts";
import { variablesAmong } from "../../terraform/arguments.ts";

interface ValueFlag {
  readonly type: "string";
  readonly requiresArg: true;
  readonly describe: string;
  readonly group?: string;
}

/** A flag with one value. Given twice, the last one counts. */
export function textFlag(
  describe: string,
  group?: string,
): ValueFlag & { coerce: (value: string | string[]) => string } {
  return { type: "string", requiresArg: true, describe, group, coerce: (value) => [value].flat().at(-1) ?? "" };
}

export function repeatableFlag(describe: string, group?: string): ValueFlag & { array: true } {
  return { type: "string", array: true, requiresArg: true, describe, group };
}

const ROOT = "Root module:";
const CONNECTION = "Connection:";
const WRITING = "Writing:";

export const COMMON_FLAGS = {
  chdir: textFlag("Work in this root module or Terragrunt unit", ROOT),
  var: repeatableFlag("Set a variable, as NAME=VALUE", ROOT),
  "var-file": repeatableFlag("Read variables from a file", ROOT),
  state: textFlag("Use this state file; no binary or init is needed", ROOT),
  binary: textFlag("tofu, terraform or terragrunt (TFPX_BINARY)", ROOT),
  endpoint: repeatableFlag("A node's URL; the next is tried when one is down (TFPX_ENDPOINT)", CONNECTION),
  "ca-file": textFlag("Trust this certificate authority (TFPX_CA_FILE)", CONNECTION),
  fingerprint: repeatableFlag("Trust the certificate with this SHA-256 (TFPX_FINGERPRINT)", CONNECTION),
  insecure: { type: "boolean", describe: "Do not verify the certificate (TFPX_INSECURE)", group: CONNECTION },
  json: { type: "boolean", describe: "Print one JSON document; messages go to stderr" },
} satisfies Record<string, Options>;

export const WRITER_FLAGS = {
  "dry-run": { type: "boolean", describe: "Print the diff and write nothing", group: WRITING },
  out: { ...textFlag("Save the change for `tfpx apply-patch` instead of making it", WRITING), conflicts: "dry-run" },
  verify: {
    type: "boolean",
    describe: "Check the result with a real plan",
    group: WRITING,
    conflicts: ["dry-run", "out"],
  },
} satisfies Record<string, Options>;

export type CommonFlags = ArgumentsCamelCase<InferredOptionTypes<typeof COMMON_FLAGS>>;
export type WriterFlags = ArgumentsCamelCase<InferredOptionTypes<typeof WRITER_FLAGS>>;

/** As with `-chdir`, the paths of state, variable files and saved changes start from that directory. */
export function projectOptions(
  flags: Partial<Pick<CommonFlags, "chdir" | "state" | "binary" | "endpoint" | "caFile" | "fingerprint" | "insecure">>,
  { cwd, env }: Io,
  argv: readonly string[],
): ProjectOptions {
  const { chdir = ".", state, binary, endpoint, caFile, fingerprint, insecure } = flags;
  if (!existsSync(resolve(cwd, chdir)))
    throw new UserError(`${chdir}: no such directory`, "Check the path after --chdir.");
  if (!statSync(resolve(cwd, chdir)).isDirectory())
    throw new UserError(`${chdir}: not a directory`, "Give --chdir the directory that holds this file.");
  if (state === "") throw new UserError("--state is empty", "Give it a file, or leave it out.");
  const directory = realpathSync(resolve(cwd, chdir));
  return {
    directory,
    cwd,
    env,
    variables: variablesAmong(argv, "the command line"),
    stateFile: state && resolve(directory, state),
    binary,
    connection: { endpoint, caFile, fingerprint, insecure },
  };
}

export const PINS_FLAG = {
  type: "boolean",
  default: true,
  describe: "Pin a guest that has no value of its own; --no-pins declines instead",
} as const;
