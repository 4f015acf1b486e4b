import type { Area } from "../page.ts";

export const GATE: Area = {
  heading: "The clone gate",
  manual: "parallel-clones.md",
  pages: {},
};
