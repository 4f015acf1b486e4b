import type { Conversion } from "./schema.ts";
import { telmateToBpg } from "./telmate-to-bpg/index.ts";

export const CONVERSIONS: readonly Conversion[] = [telmateToBpg];
