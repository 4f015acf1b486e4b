import { tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

export const cases = [
  {
    code: "not-initialised",
    provoke() {
      const cwd = temporaryTree({ "main.tf": 'terraform {\n  backend "local" {}\n}\n' });
      return { site: { cwd, tfpx: (argv, options) => tfpx(argv, { cwd, ...options }) }, argv: ["status"] };
    },
  },
];
