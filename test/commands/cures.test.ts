import { expect, test } from "vitest";
import { runnable } from "../../src/commands/shared/cures.ts";
import { command, cure, tfpx } from "../../src/support/cure.ts";

test.each([
  [tfpx("sync-nodes"), ["status"], "tfpx sync-nodes"],
  [tfpx("sync-nodes"), ["status", "--chdir", "a b"], "tfpx sync-nodes '--chdir=a b'"],
  [tfpx("undo"), ["status", "-var-file=p.tfvars", "--insecure"], "tfpx undo --var-file=p.tfvars --insecure=true"],
  [tfpx("undo"), ["status", "--var", "token=x", "--endpoint", "https://a:b@c"], "tfpx undo"],
  [tfpx("init", "placement"), ["check", "--chdir=a", "--var-file=p"], "tfpx init placement --chdir=a"],
  [
    command("tofu", "import", "a.b", "1"),
    ["status", "--chdir=a", "--var-file=p"],
    "tofu -chdir=a import -var-file=p a.b 1",
  ],
  [command("tofu", "state", "rm", "a.b"), ["status", "--var-file=p"], "tofu state rm a.b"],
])("%j after %j", (step, argv, line) => {
  expect(runnable([cure`Run ${step}.`], { cwd: "/repository", argv })[0].text).toBe(`Run \`${line}\`.`);
});
