import type { Area } from "../page.ts";

export const KEPT_DATA: Area = {
  heading: "Keeping data through a rebuild",
  manual: "keeping-data.md",
  pages: {},
};
