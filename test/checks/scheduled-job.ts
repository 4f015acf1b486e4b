import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { parse } from "yaml";
import { BIN, cleanEnvironment, tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

const FORGE = fileURLToPath(new URL("forge.mjs", import.meta.url));
const TEMPLATES = {
  github: [".github/workflows/tfpx-sync-nodes.yml", ({ env, jobs }) => [env, jobs["sync-nodes"].steps.at(-1).run]],
  gitlab: [".gitlab/tfpx-sync-nodes.yml", ({ "tfpx-sync-nodes": job }) => [job.variables, job.script[0]]],
};
const FROM_A_FORK = { number: 1, state: "open", head: "tfpx/sync-nodes", base: "main", isCrossRepository: true };

/**
 * Commits `top` with the job of `init NAME`, and pushes it to a local remote. Each run of the job gets a fresh, shallow clone.
 * `programs` are shell scripts that stand in for the runner's, and `flags` is added to each command line of tfpx.
 */
export async function scheduledJob(name, { top, cwd = top, env, programs = {}, flags = "" }) {
  const node = `exec "${process.execPath}"`;
  const scripts = { tfpx: `${node} "${BIN}" "$@" ${flags}`, gh: `${node} "${FORGE}" gh "$@"`, ...programs };
  if (name === "gitlab") scripts["post-receive"] = `${node} "${FORGE}" postReceive`;
  const bin = temporaryTree({
    ...Object.fromEntries(Object.entries(scripts).map(([program, text]) => [program, `#!/bin/sh\n${text}\n`])),
    "requests.json": JSON.stringify([FROM_A_FORK]),
  });
  for (const program of Object.keys(scripts)) chmodSync(join(bin, program), 0o755);
  const [remote, [path, partsOf]] = [join(bin, "remote.git"), TEMPLATES[name]];
  const forge = {
    GITHUB_REF_NAME: "main",
    CI_COMMIT_BRANCH: "main",
    CI_PROJECT_URL: join(bin, "remote"),
    REQUESTS: join(bin, "requests.json"),
    PATH: `${bin}:${process.env.PATH}`,
  };
  const sh = (text, extra, options) =>
    execa("sh", ["-ec", text], {
      cwd: top,
      env: cleanEnvironment({ ...env, ...forge, ...extra }),
      extendEnv: false,
      all: true,
      ...options,
    });
  const commit = () =>
    sh(`git add -A && git -c user.name=a -c user.email=a@invalid commit -qm work && git push -q origin HEAD:main`);
  const git = async (words) => (await sh(`git -C "${remote}" ${words}`)).stdout;

  await sh(`git init -q . && git init -q --bare "${remote}" && git remote add origin "${remote}"`);
  await git("config receive.advertisePushOptions true");
  await git(`config core.hooksPath "${bin}"`);
  await tfpx(["init", name], { cwd });
  const [variables, script] = partsOf(parse(readFileSync(join(top, path), "utf8")));
  await commit();
  const requests = () => JSON.parse(readFileSync(forge.REQUESTS, "utf8"));
  return {
    sh,
    commit,
    /** Runs git in the remote. */
    git,
    run: (extra = {}) =>
      sh(
        `git clone -q --depth 1 --branch main "file://${remote}" .\n${script}`,
        { ...variables, ...extra },
        { cwd: temporaryTree(), reject: false },
      ),
    /** The commit that is proposed, or "". */
    tip: () => git("for-each-ref --format='%(objectname)' refs/heads/tfpx/sync-nodes"),
    /** The state of each request, of which the first is a fork's. */
    states: () => requests().map(({ state, base }) => `${state} to ${base}`),
  };
}
