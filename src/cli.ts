import type { Io } from "./support/io.ts";

export async function main(_argv: readonly string[], _io: Io): Promise<number> {
  return 1;
}
