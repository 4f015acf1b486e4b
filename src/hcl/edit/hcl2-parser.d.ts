// The package's own declarations are not a module, and give the wrong result type.
declare module "hcl2-parser" {
  const parser: { parseToString(text: string): [json: string, error: unknown] };
  export default parser;
}
