export * from "../attributes.ts";
export type { DeclaredDisk } from "../schema.ts";
