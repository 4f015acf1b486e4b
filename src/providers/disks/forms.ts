export { diskLayoutOf as formsOf } from "../disks.ts";
