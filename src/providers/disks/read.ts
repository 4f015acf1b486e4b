export { disksIn, separateDisk } from "../disks.ts";
