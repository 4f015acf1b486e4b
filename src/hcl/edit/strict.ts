import { requireAsset } from "../assets.ts";

interface StrictParser {
  parseToString(text: string): [json: string, error: unknown];
}

/**
 * Whether HashiCorp's own parser accepts a body of HCL. The grammar that gives positions is lenient, so what tfpx
 * writes passes through here. The parser is slow to load and to run, so give it fragments, and all of them at once.
 */
export function isStrictlyValid(body: string): boolean {
  const parser = requireAsset<StrictParser>("hcl2-parser.cjs");
  const [json, error] = parser.parseToString(`${body}\n`);
  return !error && json !== "";
}
