import type { Area } from "../page.ts";

export const DISK_PUSH: Area = {
  heading: "Changing disks on the cluster",
  manual: "disks.md",
  pages: {},
};
