import { gatedEnvironment } from "./batches.ts";
import { liveRoot } from "./index.ts";

/** Applies a scenario of the guard and brings about its mishap, up to the moment of the plan. */
export async function arrange(context, { provider, main, files, templates, drift, edit, run }) {
  const root = await liveRoot(context, provider, {
    files: { "main.tf": main, ...files },
    cluster: templates && { guests: templates },
  });
  await root.apply();
  await drift?.(root.cluster, root);
  if (edit) root.edit("main.tf", ...edit);
  if (run) await root.run(...run);
  root.cluster.clearRecord();
  const apply = (argv, options) =>
    root.tfpx(["apply", "-no-color", ...argv], { env: gatedEnvironment(provider, root.cluster), ...options });
  return { root, apply };
}
