/**
 * Whether HashiCorp's own parser accepts a body of HCL. The grammar that gives positions is lenient, so all that tfpx
 * writes passes through here. The parser is slow to load and to run, so give it fragments, and all of them at once.
 */
export async function isStrictlyValid(body: string): Promise<boolean> {
  const { default: parser } = await import("hcl2-parser");
  const [json, error]: [string, unknown] = parser.parseToString(`${body}\n`);
  return !error && json !== "";
}
