import type { Project } from "../../project/project.ts";
import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { counted } from "../../support/text.ts";
import { type Drift, forecastOf } from "./assess.ts";
import { describeForecast, describeNodes, HARMLESS } from "./explain.ts";
import { retarget } from "./retarget.ts";
import type { Survey } from "./survey.ts";
import type { Sync } from "./sync.ts";

function explainUnpinned(project: Project, drift: Drift): Diagnostic {
  const { guest, configured } = drift;
  const forecast = configured.kind === "unknown" ? "unknown" : forecastOf(project, drift);
  const message =
    forecast === "unknown"
      ? "without its pin, only a plan can tell what happens to it"
      : `without its pin the configuration says ${describeNodes(configured)}, and the plan would ${describeForecast(forecast, true)}`;
  if (HARMLESS.has(forecast)) return warning("unpinned", guest.address, message, "Apply when you are ready.");
  return problem("unpinned", guest.address, message, [
    "Migrate it in PVE before you apply.",
    cure`Or bring the pin back with ${tfpx("undo")}.`,
  ]);
}

/** Lifts the pins of the surveyed guests, and says what the plan will then do. It is a deliberate move, so state stays. */
export async function planUnpin(project: Project, { drifts }: Survey, allowsSideEffects: boolean): Promise<Sync> {
  const freed = drifts.flatMap((drift) =>
    drift.pinning ? [{ ...drift, configured: drift.pinning.asApplied, value: drift.pinning.value }] : [],
  );
  if (freed.length === 0)
    throw new UserError(
      `${drifts[0]?.guest.address} has no pin`,
      `${mention(tfpx("status"))} marks the guests that have one.`,
    );
  const targets = freed.map(({ subject, guest, configured, value }) => ({
    goal: { ...subject, value, mayPin: true },
    address: guest.address,
    node: describeNodes(configured),
  }));
  const { files, intents, outcomes, droppedPins } = await retarget(
    project,
    targets,
    allowsSideEffects,
    tfpx("sync-nodes", ...freed.flatMap(({ guest }) => ["--unpin", guest.address])),
  );
  const lifted = [...outcomes].flatMap(([address, outcome]) => ("severity" in outcome ? [] : [address]));
  return {
    // The plan is meant to change, so --verify must not take that for a fault of the edit.
    change: {
      summary: `sync-nodes: unpin ${counted(lifted.length, "guest")}`,
      files,
      state: [],
      intents: intents.map((intent) => ({ ...intent, follows: true })),
    },
    fixes: [],
    droppedPins: [...lifted, ...droppedPins],
    notices: freed.map((drift) => {
      const outcome = outcomes.get(drift.guest.address);
      return outcome && "severity" in outcome ? outcome : explainUnpinned(project, drift);
    }),
  };
}
