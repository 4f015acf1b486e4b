import { createHash } from "node:crypto";

/** Choices that depend on `seed` alone. */
export function randomFrom(seed) {
  let count = 0;
  const fraction = () => createHash("sha1").update(`${seed}/${count++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    chance: (probability) => fraction() < probability,
    pick: (list) => list[Math.floor(fraction() * list.length)],
  };
}
