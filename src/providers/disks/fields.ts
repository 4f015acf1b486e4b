export { bytesOf } from "../disk-fields.ts";
