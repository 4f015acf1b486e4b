// The words of an impact, which the terminal and Markdown share.
import { counted, listed } from "../../support/text.ts";
import { type Effect, type GuestImpact, interruptions } from "./impact.ts";

export interface Line {
  readonly text: string;
  /** A guest goes down or loses something; or tfpx does not know. */
  readonly weight: "harm" | "doubt" | "plain";
}

export interface Summary {
  /** One sentence for the whole plan. */
  readonly headline: string;
  /** The guests about which there is more to say than the plan does. */
  readonly guests: readonly { readonly address: string; readonly name: string; readonly lines: readonly Line[] }[];
  readonly hasReverts: boolean;
}

function lineOf({ kind, message, isDoubtful }: Effect): Line {
  return {
    text: message,
    weight: isDoubtful ? "doubt" : ["create", "start", "migrate", "keep-volume"].includes(kind) ? "plain" : "harm",
  };
}

function linesOf({ effects, notes, unknown, replaces }: GuestImpact): Line[] {
  const lines: Line[] = [
    ...effects.map(lineOf),
    ...(replaces.length > 0 ? [{ text: `its change replaces ${listed(replaces, 10)}`, weight: "harm" as const }] : []),
    ...[...notes, ...unknown].map((text) => ({ text, weight: "doubt" as const })),
  ];
  return lines.length === 1 && effects[0]?.kind === "create" ? [] : lines;
}

export function summaryOf(impact: readonly GuestImpact[]): Summary {
  const count = (test: (guest: GuestImpact) => boolean): number => impact.filter(test).length;
  const has = (kind: Effect["kind"]): number => count(({ effects }) => effects.some((each) => each.kind === kind));
  const down = count((guest) => interruptions(guest).some(({ isDoubtful }) => !isDoubtful));
  const doubtful = count((guest) => interruptions(guest).length > 0) - down;
  const clauses = [
    down + doubtful === 0 && "no running guest goes down",
    down > 0 && `${counted(down, "running guest")} ${down === 1 ? "goes" : "go"} down`,
    doubtful > 0 && `${down > 0 ? `${doubtful} more` : counted(doubtful, "guest")} may go down`,
    has("create") > 0 && `${counted(has("create"), "guest")} ${has("create") === 1 ? "is" : "are"} created`,
  ];
  return {
    headline: impact.length === 0 ? "no guest is touched." : `${listed(clauses.filter((each) => each !== false))}.`,
    guests: impact.map((guest) => ({ ...guest, lines: linesOf(guest) })).filter(({ lines }) => lines.length > 0),
    hasReverts: has("revert") > 0,
  };
}
