export const GIB = 2 ** 30;

const UNITS = ["", "K", "M", "G", "T"];

/** Bytes, from PVE's spelling: `32G`, `2252M`, `1.5TiB`. A bare number counts in `bareUnit`s, which to PVE are bytes. */
export function parseSize(text: string | undefined, bareUnit = 1): number | undefined {
  const match = /^(\d+(?:\.\d+)?)(?:([KMGT])(?:iB|B)?)?$/i.exec(text ?? "");
  if (!match) return undefined;
  const [, amount, unit] = match;
  const bytes = Math.floor(Number(amount) * (unit ? 1024 ** UNITS.indexOf(unit.toUpperCase()) : bareUnit));
  return bytes < 2 ** 64 ? bytes : undefined;
}

/** In the largest unit that divides exactly, as PVE writes it. */
export function formatSize(bytes: number, largest: "G" | "T" = "T"): string {
  const power = UNITS.findLastIndex((_, index) => index <= UNITS.indexOf(largest) && bytes % 1024 ** index === 0);
  return `${bytes / 1024 ** power}${UNITS[power]}`;
}
