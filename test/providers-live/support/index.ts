import { startCluster } from "../../simulator/index.ts";
import { tfpx } from "../../support/run.ts";
import { TEMPLATES } from "./examples.ts";
import { pveVersionFor } from "./providers.ts";
import { configurationOf, record } from "./recording.ts";
import { createRoot, Unavailable } from "./root.ts";

export * from "./examples.ts";
export * from "./providers.ts";

/**
 * A simulated cluster and an initialised root module for a real provider, both removed when the test ends.
 * `context` is the test's own. `cluster` holds options for `startCluster`; the rest goes to `createRoot`.
 */
export async function liveRoot(context, provider, { cluster: options = {}, ...rootOptions } = {}) {
  const cluster = await startCluster({ version: pveVersionFor(provider), guests: TEMPLATES, ...options });
  context.onTestFinished(() => cluster.close());
  const root = await createRoot({ provider, cluster, ...rootOptions }).catch((error) => {
    if (!(error instanceof Unavailable)) throw error;
    process.stderr.write(`Skipping "${context.task.name}": ${error.message}.\n`);
    context.skip(error.message);
  });
  context.onTestFinished(root.remove);
  return {
    ...root,
    tfpx: (argv, { env, ...rest } = {}) => tfpx(argv, { cwd: root.directory, env: { ...root.env, ...env }, ...rest }),
    configuration: () => configurationOf(root),
    record: (scenario, files) => record(root, scenario, files),
  };
}
