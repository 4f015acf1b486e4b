export { proveChange } from "./proof.ts";
