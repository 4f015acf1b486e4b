export type { Match } from "../project/absent.ts";
