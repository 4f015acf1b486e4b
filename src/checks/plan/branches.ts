// State is shared and a checkout is not. So what looks like the owner's removal may be a commit that this checkout lacks.

import { join } from "node:path";
import { execaSync } from "execa";
import { type Configuration, type Deployment, loadConfiguration } from "../../hcl/configuration/configuration.ts";
import { overlay } from "../../hcl/files.ts";
import type { Files, SourceFile } from "../../hcl/source.ts";
import { isInside } from "../../rewrite/context.ts";
import { remember } from "../../support/collections.ts";
import { attempt, UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import { without } from "../../support/io.ts";

const MOST_BRANCHES = 50;
const MOST_COMMITS = 50;

export type Declares = (configuration: Configuration) => boolean;

/** The branches that Git already knows of. Nothing is fetched. */
export class Branches {
  private readonly answers = new Map<string, string | undefined>();
  private readonly configurations = new Map<string, Configuration | UserError>();
  private readonly env: Environment;

  /** @param top The repository's directory. */
  constructor(
    private readonly top: string,
    private readonly files: Files,
    private readonly deployment: Deployment,
  ) {
    this.env = { ...without(deployment.env, /^GIT_(DIR|WORK_TREE|INDEX_FILE)$/), GIT_OPTIONAL_LOCKS: "0" };
  }

  /** A branch whose configuration declares something that this checkout has not declared since the two parted. */
  thatDeclares(declares: Declares): string | undefined {
    const holdsAt = (commit: string): boolean => {
      const configuration = remember(this.configurations, commit, () => attempt(() => this.configurationAt(commit)));
      return !(configuration instanceof UserError) && attempt(() => declares(configuration)) === true;
    };
    return this.unmerged().find((branch) => {
      if (!holdsAt(branch)) return false;
      // After a squash or a cherry-pick the branch still counts as unmerged, although this checkout had its change.
      const own = this.lines("rev-list", `--max-count=${MOST_COMMITS}`, `${branch}..HEAD`, "--");
      return ![...this.lines("merge-base", "HEAD", branch), ...own].some(holdsAt);
    });
  }

  /** Whether a file is outside the repository, or one that Git is told to ignore. */
  leavesOut(path: string): boolean {
    return !isInside(this.top, path) || this.git("check-ignore", "--", path) !== undefined;
  }

  /** The upstream branch first, then the most recent. */
  private unmerged(): string[] {
    const [upstream] = this.lines("rev-parse", "--abbrev-ref", "@{upstream}");
    const format = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)";
    const all = this.lines(
      "for-each-ref",
      "--no-merged=HEAD",
      "--sort=-committerdate",
      format,
      "refs/heads",
      "refs/remotes",
    );
    return all
      .filter((branch) => !branch.startsWith("-"))
      .sort((a, b) => Number(b === upstream) - Number(a === upstream))
      .slice(0, MOST_BRANCHES);
  }

  /** Files that Git does not track, such as private variable files, stay as they are. */
  private configurationAt(commit: string): Configuration {
    const listing = this.git("diff", "--name-status", "--no-renames", "-z", commit, "--") ?? "";
    const changed = Array.from(
      listing.matchAll(/(\w)\0([^\0]+)\0/g),
      ([, status, name = ""]): [string, SourceFile | undefined] => {
        const path = join(this.top, name);
        const read = (): string => this.git("cat-file", "blob", `${commit}:${name}`) ?? "";
        // biome-ignore format: a getter, so that only the files that the configuration reads are fetched
        return [path, status === "A" ? undefined : { path, get text(): string { return read(); } }];
      },
    );
    return loadConfiguration(overlay(this.files, new Map(changed)), this.deployment);
  }

  private lines(...argv: readonly string[]): string[] {
    return this.git(...argv)?.match(/.+/g) ?? [];
  }

  /** Undefined if Git has no answer, as without an upstream branch or a first commit. */
  private git(...argv: readonly string[]): string | undefined {
    const key = argv.join("\0");
    if (!this.answers.has(key)) {
      const { failed, stdout } = execaSync("git", argv, {
        cwd: this.top,
        env: this.env,
        extendEnv: false,
        reject: false,
        stripFinalNewline: false,
      });
      this.answers.set(key, failed ? undefined : stdout);
    }
    return this.answers.get(key);
  }
}
