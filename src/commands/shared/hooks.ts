// What `check` and `hook` have in common, as the two commands that Git runs.

import type { ArgumentsCamelCase, InferredOptionTypes, Options } from "yargs";
import type { Patience } from "../../checks/drift/drift.ts";
import type { ProjectOptions } from "../../project/project.ts";
import type { Io } from "../../support/io.ts";
import { without } from "../../support/io.ts";
import { type CommonFlags, projectOptions } from "./flags.ts";

/** With tfpx's own start, this keeps a commit within two seconds when the cluster is away. */
const USUAL_SECONDS = 1.2;
/** A cluster that answers is worth waiting for the state, which Terragrunt or a distant backend takes seconds to give. */
const SECONDS_IN_REACH = 30;
const LONGEST_SECONDS = 3600;

/** Git sets these for a hook. A `git clone` that a child ran for a module would act on the user's repository. */
const GIT_LOCATION =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|(GRAFT|SHALLOW)_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;

export const PATIENCE_FLAGS = {
  "require-cluster": {
    type: "boolean",
    describe: "Wait for the state and the cluster, and fail without them",
    conflicts: "timeout",
  },
  timeout: {
    type: "number",
    requiresArg: true,
    describe: `Give up on the state and the cluster after this many seconds (${USUAL_SECONDS}, or ${SECONDS_IN_REACH} once the cluster has answered)`,
    coerce(seconds: number): number {
      if (!(seconds > 0 && seconds <= LONGEST_SECONDS))
        throw new Error(`--timeout takes a number of seconds, up to ${LONGEST_SECONDS}`);
      return seconds;
    },
  },
} satisfies Record<string, Options>;

export function patienceOf(flags: ArgumentsCamelCase<InferredOptionTypes<typeof PATIENCE_FLAGS>>): Patience {
  return {
    isRequired: flags.requireCluster ?? false,
    seconds: flags.timeout ?? USUAL_SECONDS,
    secondsInReach: flags.timeout ?? SECONDS_IN_REACH,
  };
}

export function optionsOutsideGit(flags: CommonFlags, io: Io, argv: readonly string[]): ProjectOptions {
  return { ...projectOptions(flags, io, argv), env: without(io.env, GIT_LOCATION) };
}
