export * from "../../project/gating.ts";
