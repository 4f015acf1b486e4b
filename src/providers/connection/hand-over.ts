export { handOver } from "./layers.ts";
