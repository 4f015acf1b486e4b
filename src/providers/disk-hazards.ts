export { hazardsOf } from "./disks.ts";
export type { DiskHazards } from "./schema.ts";
