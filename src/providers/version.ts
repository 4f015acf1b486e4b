/** Major, minor, patch and release candidate. A final release counts as the last candidate. */
export type Version = readonly [number, number, number, number];

/** Stands for a version that nothing names: `init` would install the newest. */
export const NEWEST: Version = [Number.POSITIVE_INFINITY, 0, 0, 0];

export function parseVersion(text: string): Version | undefined {
  const match = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-rc\.?(\d+))?/.exec(text.trim());
  if (!match) return undefined;
  const [, major, minor = 0, patch = 0, candidate = Number.POSITIVE_INFINITY] = match;
  return [Number(major), Number(minor), Number(patch), Number(candidate)];
}

/** Compares candidates as numbers, where semantic versioning would put Telmate's rc10 before its rc2. */
export function isBefore(version: Version, other: string): boolean {
  const limit = parseVersion(other) ?? NEWEST;
  const at = version.findIndex((part, index) => part !== limit[index]);
  return at >= 0 && (version[at] ?? 0) < (limit[at] ?? 0);
}
