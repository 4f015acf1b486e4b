import { type AbsentStatus, findAbsent } from "../project/absent.ts";

export async function missingAmong(
  ...args: Parameters<typeof findAbsent>
): Promise<AbsentStatus & { notices: AbsentStatus["diagnostics"] }> {
  const found = await findAbsent(...args);
  return { ...found, notices: found.diagnostics };
}
