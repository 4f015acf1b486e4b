import { isDeepStrictEqual } from "node:util";
import { maskValue } from "../../changes/redact.ts";
import { describeGuest } from "../../providers/import.ts";
import type { Version } from "../../providers/version.ts";
import type { Guest } from "../../pve/cluster.ts";
import { unique } from "../../support/collections.ts";
import { type Advice, type CommandStep, cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { Import } from "../attach.ts";
import { firstUpdate } from "../generate.ts";
import { BY_HAND } from "../live-config.ts";
import type { Fit, NewEntry } from "./fit.ts";
import type { Misfit } from "./misfits.ts";
import type { Model } from "./model.ts";

export interface IntoOptions {
  /** A resource or a module call with `for_each`. */
  readonly into: string;
  readonly like?: string | undefined;
  readonly templates?: boolean | undefined;
  readonly pins: boolean;
  readonly allowChanges?: boolean | undefined;
  readonly allowSideEffects?: boolean | undefined;
}

const ENTRY_BY_HAND = BY_HAND.replace("block", "entry");

export function subjectOf({ vmid, name }: Guest): string {
  return `VMID ${vmid}${name ? ` (${name})` : ""}`;
}

function namesOf(misfits: readonly Misfit[]): string[] {
  return unique(misfits.map(({ name }) => name));
}

function all(names: readonly string[]): string {
  return listed(names, names.length);
}

/** An entry that is in the configuration of an attempt. */
export interface Placed extends NewEntry, Omit<Fit, "entry"> {
  readonly address: string;
  /** The attributes that it has only from the model. */
  readonly copied: readonly string[];
}

/** Says why a guest gets no entry, and what its entry leaves open. */
export class Explanations {
  constructor(
    private readonly model: Model,
    private readonly options: IntoOptions,
    private readonly version: Version,
  ) {}

  private rerun({ vmid }: Guest, ...more: string[]): CommandStep {
    const { into, like, pins, allowChanges, allowSideEffects, templates } = this.options;
    const flags = {
      "--no-pins": !pins,
      "--allow-changes": allowChanges,
      "--allow-side-effects": allowSideEffects,
      "--templates": templates,
    };
    const given = Object.entries(flags).flatMap(([flag, isSet]) => (isSet ? flag : []));
    return tfpx("import", "--vmid", String(vmid), "--into", into, ...(like ? ["--like", like] : []), ...given, ...more);
  }

  refusal(guest: Guest, reason: string): Diagnostic {
    const advice = `Leave out --into to have a block written. Or ${ENTRY_BY_HAND}.`;
    return problem("no-safe-edit", subjectOf(guest), `not imported: ${reason}`, advice, this.model.inventory.at);
  }

  /** What differs from entry to entry, and is not known to the cluster, only the owner can choose. */
  explainGuess({ copied, live, value }: Placed): Diagnostic | undefined {
    if (!isDeepStrictEqual(maskValue(value, false), value))
      return this.refusal(live.guest, "its entry needs a password or a token, and tfpx copies none");
    const open = copied.filter((name) => !this.model.isCommon(name));
    if (open.length === 0 || this.options.like !== undefined) return undefined;
    const message = `not imported: its entry needs ${all(open)}, which the cluster cannot tell and the other entries disagree on`;
    const advice = `Name an entry to copy that from, as with --like ${this.model.from}. Or ${ENTRY_BY_HAND}.`;
    return problem("unknown-argument", subjectOf(live.guest), message, advice, this.model.inventory.at);
  }

  explainChange({ live }: Placed, left: readonly Misfit[]): Diagnostic | undefined {
    const [changed, isWorse] = [
      left.filter(({ effect }) => effect !== "nothing"),
      left.some(({ effect }) => effect === "worse"),
    ];
    if (changed.length === 0 || (this.options.allowChanges && !isWorse)) return undefined;
    const { address, at } = this.model.inventory;
    const message = `not imported: ${address} cannot express its ${all(namesOf(changed))}, so the next apply would change the guest`;
    return problem("would-change", subjectOf(live.guest), message, this.curesOfChange(live.guest, !isWorse), at);
  }

  private curesOfChange(guest: Guest, isUpdate: boolean): Advice {
    return [
      "Let the block take that from its entries, or leave out --into to have a block written.",
      isUpdate && cure`Or accept the change with ${this.rerun(guest, "--allow-changes")}.`,
    ];
  }

  /** The provider has the last word, where it is installed. Its cures speak of a block that has not been written. */
  explainUnattached({ address, live }: Placed, { imported, diagnostics }: Import): Diagnostic | undefined {
    const own = diagnostics.filter((each) => each.address === address);
    if (!imported.some((each) => each.address === address)) {
      const { message = "", code = "would-change" } = own.find(({ severity }) => severity === "problem") ?? {};
      return { ...this.refusal(live.guest, ""), code, message };
    }
    const update = this.options.allowChanges ? undefined : own.find(({ code }) => code === "would-update");
    return (
      update &&
      problem(
        "would-change",
        subjectOf(live.guest),
        `not imported: ${update.message}`,
        this.curesOfChange(live.guest, true),
      )
    );
  }

  report(
    { address, block, live, misfits, copied }: Placed,
    left: readonly Misfit[],
    attached: Import,
  ): Omit<Import, "change"> {
    const { importer } = block.provider;
    const changed = namesOf(left.filter(({ effect }) => effect !== "nothing"));
    const held = namesOf(misfits.filter(({ name, effect }) => effect !== "nothing" && !changed.includes(name)));
    const unmanaged = namesOf(left.filter(({ effect, isMinor }) => effect === "nothing" && !isMinor));
    const omitted = [...unmanaged, ...describeGuest(importer, this.version, live.guest, live.config).omitted];
    const noting = (
      code: "not-expressed" | "would-update",
      names: readonly string[],
      message: string,
      advice: string,
    ): Diagnostic[] =>
      names.length > 0
        ? [
            warning(
              code,
              address,
              message.replace("%", () => all(names)),
              advice,
            ),
          ]
        : [];
    return {
      imported: [{ address, guest: live.guest, method: "state", omitted: [...changed, ...omitted], ignored: [] }],
      diagnostics: [
        ...noting(
          "not-expressed",
          held,
          "its entry cannot express %, so a pin or the block itself holds that",
          "Read the diff.",
        ),
        ...noting(
          "not-expressed",
          omitted,
          "its block leaves out %",
          "That stays on the guest, but an update or a replacement may lose it.",
        ),
        ...noting(
          "not-expressed",
          copied,
          `its entry has the % of "${this.model.from}", which the cluster cannot confirm`,
          "Check that before you apply.",
        ),
        ...noting(
          "would-update",
          changed,
          "its block cannot express %, which the next apply will change",
          "Read the plan before you apply it.",
        ),
        ...attached.diagnostics.filter(
          (each) => each.address === address && !(each.code === "would-update" && changed.length > 0),
        ),
        ...firstUpdate(address, importer.writes[live.guest.type], live.config),
      ],
    };
  }

  explainSideEffects(guest: Guest, effects: string): Diagnostic {
    const advice = cure`If that is harmless, run ${this.rerun(guest, "--allow-side-effects")}.`;
    return problem("side-effects", subjectOf(guest), `not imported: ${effects}`, advice, this.model.inventory.at);
  }
}
