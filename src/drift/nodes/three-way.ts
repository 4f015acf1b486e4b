export { nodesAfterMove } from "./configured.ts";
export function remedyFor(condition: string, _: boolean): string {
  return condition === "moved" || condition === "computed" ? "configuration and state" : "state";
}
