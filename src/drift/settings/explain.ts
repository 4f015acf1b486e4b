import type { Instance } from "../../hcl/configuration/instance.ts";
import { placesOn } from "../../hcl/origins.ts";
import type { Span } from "../../hcl/source.ts";
import { UNKNOWN } from "../../providers/compare.ts";
import { isBefore } from "../../providers/version.ts";
import { blocksAlong } from "../../rewrite/blocks/arguments.ts";
import { unique } from "../../support/collections.ts";
import { type Advice, cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, note, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { type AttributePath, formatPath } from "../../terraform/attribute-path.ts";
import type { Json } from "../../terraform/state.ts";
import type { GuestSettings, SettingDifference } from "./compare.ts";
import { shownValue } from "./shown.ts";

export const NOT_COMPARED = "Passwords, CD-ROMs, HA and whatever the configuration leaves open were not compared.";

/** Where an argument's value is written, or failing that the innermost block on the way to it. */
export function whereWritten(instance: Instance | undefined, path: AttributePath): Span | undefined {
  if (!instance) return undefined;
  const value = instance.arguments().get(formatPath(path));
  const place = value?.kind === "unknown" ? value.at : placesOn(value?.trail).at(value?.kind === "list" ? 0 : -1);
  return place ?? blocksAlong(instance, path).at(-1)?.block ?? instance.block;
}

/** The three values, and the one in force if the guest's is pending. A device is whether each side has it. */
export function valuesOf({
  configured,
  stored,
  inForce,
}: SettingDifference): Record<"configuration" | "state" | "cluster", Json> & { inForce: Json | undefined } {
  const asValue = (value: Json | undefined): Json =>
    configured.kind === "value" || value === UNKNOWN ? (value ?? null) : !!value;
  return {
    configuration: asValue(configured.meant),
    state: asValue(stored?.meant),
    cluster: asValue(configured.live),
    inForce: inForce === undefined ? undefined : asValue(inForce),
  };
}

export function shown({ configured, isSecret }: SettingDifference, value: Json): string {
  if (configured.kind !== "value" && typeof value === "boolean") return value ? "present" : "absent";
  return shownValue(value, isSecret);
}

function describe(each: SettingDifference): string {
  const { configuration, state, cluster } = valuesOf(each);
  const [written, stored, live] = [configuration, state, cluster].map((value) => shown(each, value));
  return `${each.configured.name} is ${written} in the configuration, ${stored} in state and ${live} on the cluster`;
}

export function notAdopted({ guest }: GuestSettings, each: SettingDifference, why: string, advice: Advice): Diagnostic {
  const at = whereWritten(guest.instance, each.configured.path);
  return problem("setting-not-adopted", guest.address, `${describe(each)}, and ${why}`, advice, at);
}

export function explainInexpressible(settings: GuestSettings, each: SettingDifference): Diagnostic {
  const advice = `Change ${each.configured.key} back in PVE, or add ${formatPath(each.configured.path.slice(0, 1))} to the block's \`ignore_changes\`.`;
  return notAdopted(
    settings,
    each,
    "tfpx knows no block that the provider would read back as the guest has it",
    advice,
  );
}

/** Why a difference needs a person, whatever `sync` is told. */
export function explainUnadoptable(settings: GuestSettings, each: SettingDifference): Diagnostic | undefined {
  const sync = mention(tfpx("sync", settings.guest.address));
  if (each.side === "unknown") {
    const advice = `Give tfpx the variables that \`plan\` gets. If only a plan can know the value, correct its source or the guest by hand.`;
    return notAdopted(settings, each, "tfpx cannot tell what the configuration wants", advice);
  }
  if (!each.isSecret) return undefined;
  const advice = `Write the value by hand where it is kept, or take the secret out of it in PVE and run ${sync}.`;
  return notAdopted(settings, each, "it may be a secret, which tfpx never copies", advice);
}

export function explainConflict({ guest }: GuestSettings, each: SettingDifference): Diagnostic {
  const prefer = tfpx("sync", "--prefer", "cluster", "--only", each.configured.key, guest.address);
  const advice = cure`Both sides changed. Take the cluster's value with ${prefer}; otherwise the next apply sets the configuration's.`;
  return problem(
    "setting-conflict",
    guest.address,
    describe(each),
    advice,
    whereWritten(guest.instance, each.configured.path),
  );
}

/** What is not for a plain `sync` to settle. The owner's own changes are for the next apply. */
export function explainLeft(settings: GuestSettings, each: SettingDifference): Diagnostic[] {
  if (each.side === "configuration" || each.side === "state") return [];
  const why = explainUnadoptable(settings, each);
  if (why) return [why];
  if (each.side === "conflict") return [explainConflict(settings, each)];
  return each.configured.isExpressible ? [] : [explainInexpressible(settings, each)];
}

export function explainPending({ guest: { address, type }, version, pending }: GuestSettings): Diagnostic[] {
  if (pending.length === 0) return [];
  const since = type.disks?.missesPendingSince;
  const [unseen, when] =
    since && !isBefore(version, since)
      ? [", which this provider does not see, so its plan is not empty until then", "before the next apply"]
      : ["", "when it suits you"];
  const message = `${listed(pending, 5)}: a change is pending until the guest's next start${unseen}`;
  return [warning("restart-needed", address, message, `A restart is needed: reboot the guest from PVE ${when}.`)];
}

/** For the commands that are about nodes: one warning for a guest whose settings changed on the cluster. */
export function mentionDrift({ guest, differences }: GuestSettings): Diagnostic[] {
  const drifted = differences.filter(({ side }) => side !== "configuration" && side !== "state");
  const [first] = drifted;
  if (!first) return [];
  const keys = unique(drifted.map(({ configured }) => configured.key));
  const advice = cure`Run ${tfpx("sync")} to keep that, or the next apply may take it back. ${mention(tfpx("diff"))} shows the values.`;
  const at = whereWritten(guest.instance, first.configured.path);
  return [warning("setting-drift", guest.address, `${listed(keys, 5)} changed on the cluster`, advice, at)];
}

export function settingsUnread(why: string): Diagnostic {
  return note("settings-unread", undefined, `settings were not compared: ${why}`, cure`${tfpx("diff")} compares them.`);
}
