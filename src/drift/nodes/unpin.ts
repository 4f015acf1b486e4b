import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { counted } from "../../support/text.ts";
import type { ChangeDraft } from "../change.ts";
import type { Adoption, AdoptOptions, FieldKind, LoadedModule } from "../engine.ts";
import { setArguments } from "../set-arguments.ts";
import { NODES } from "./adopt.ts";
import { type Drift, forecastOf } from "./assess.ts";
import type { NodeComparison } from "./compare.ts";
import { describeForecast, describeNodes, HARMLESS, pushing } from "./explain.ts";

function explainUnpinned(root: LoadedModule, drift: Drift): Diagnostic {
  const { guest, configured } = drift;
  const forecast = configured.kind === "unknown" ? "unknown" : forecastOf(root, drift);
  const message =
    forecast === "unknown"
      ? "without its pin, only a plan can tell what happens to it"
      : `without its pin the configuration says ${describeNodes(configured)}, and the plan would ${describeForecast(forecast, true)}`;
  if (HARMLESS.has(forecast)) return warning("unpinned", guest.address, message, "Apply when you are ready.");
  const push = configured.kind === "known" && pushing(guest.address, drift.live, drift.cluster, configured.nodes);
  return problem("unpinned", guest.address, message, [
    push ? cure`Before you apply, ${push}.` : "Migrate it before you apply.",
    cure`Or bring the pin back with ${tfpx("undo")}.`,
  ]);
}

/** Lifts the pins of the selected guests, and says what the plan will then do. It is a deliberate move, so state stays. */
async function unpin(
  { observed, drifts }: NodeComparison,
  change: ChangeDraft,
  options: AdoptOptions,
): Promise<Adoption> {
  const freed = drifts.flatMap((drift) =>
    drift.pinning ? { ...drift, configured: drift.pinning.asApplied, value: drift.pinning.value } : [],
  );
  if (freed.length === 0)
    throw new UserError(
      `${drifts[0]?.guest.address ?? observed.addresses?.[0]} has no pin`,
      `${mention(tfpx("status"))} marks the guests that have one.`,
    );
  const requests = freed.map(({ subject, guest: { address }, configured, value }) => ({
    goal: { ...subject, value, mayPin: true },
    address,
    shown: describeNodes(configured),
  }));
  const rerun = tfpx("sync-nodes", ...requests.flatMap(({ address }) => ["--unpin", address]));
  const outcomes = await setArguments(change, requests, { ...options, field: "node", rerun });
  const lifted = [...outcomes].flatMap(([address, outcome]) => ("severity" in outcome ? [] : address));
  change.droppedPins.unshift(...lifted);
  // The plan is meant to change, so --verify must not take that for a fault of the edit.
  change.intents.push(...change.intents.splice(0).map((intent) => ({ ...intent, follows: true })));
  const diagnostics = freed.map((drift) => {
    const outcome = outcomes.get(drift.guest.address);
    return outcome && "severity" in outcome ? outcome : explainUnpinned(observed.root, drift);
  });
  return { summary: `sync-nodes: unpin ${counted(lifted.length, "guest")}`, fixes: [], diagnostics };
}

/** `sync-nodes --unpin`, which is selected alone. */
export const UNPIN: FieldKind<NodeComparison> = { ...NODES, adopt: unpin };
