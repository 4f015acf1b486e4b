import type { Area } from "../page.ts";

export const LIMITS: Area = {
  heading: "Input that tfpx does not read",
  manual: "limits.md",
  pages: {},
};
