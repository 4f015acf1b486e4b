import { DRIFT } from "./drift.ts";
import { HARM } from "./harm.ts";
import { INDIRECT } from "./indirect.ts";
import { PLACEMENT } from "./placement.ts";
import { REBUILDS } from "./rebuilds.ts";
import { WISHES } from "./wishes.ts";

/**
 * `main`, with any other `files`, is applied to a cluster with `templates`. Then `drift(cluster, root)` changes the
 * world, `edit` the configuration, and `run` runs the binary. A plan is made with `flags`, and `afterPlan(cluster)`
 * changes the cluster under it.
 *
 * `rules` are the codes that must refuse that plan, `warnings` those that only warn, and `says` is part of what they
 * print. With `cured`, each cure is followed too: `byHand(root)` or `flagsOfCure` does what has no steps, and `mayLose` lists what the
 * owner asked to lose. A scenario that is `liveOnly` needs more than a recording holds.
 */
export const SCENARIOS = [...DRIFT, ...HARM, ...INDIRECT, ...WISHES, ...PLACEMENT, ...REBUILDS];
