import type { GuestType } from "../schema.ts";
import type { Defaults } from "./fields.ts";

export type ImportType = GuestType & { readonly defaults: Defaults };
