export { findingsFrom } from "./findings.ts";
