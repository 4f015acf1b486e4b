import type { Area } from "../page.ts";

export const ROLLING: Area = {
  heading: "Rolling applies",
  manual: "rolling.md",
  pages: {},
};
