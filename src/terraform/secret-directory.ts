import { withPrivateDirectory } from "./child.ts";

/** The read ends when tfpx does, however that is. */
const REMOVE_AT_END_OF_INPUT = 'read -r _; rm -rf -- "$1"';

/**
 * A private directory for a plan or for variables, which hold secrets in clear. No handler runs after SIGKILL, so a
 * shell outside the process group stands by to remove it. Where there is no `/bin/sh`, only an orderly end does.
 */
export function withSecretDirectory<Result>(use: (directory: string) => Promise<Result>): Promise<Result> {
  return withPrivateDirectory(async (directory) => {
    const { launch } = await import("../support/launch.ts");
    const remover = launch("/bin/sh", ["-c", REMOVE_AT_END_OF_INPUT, "tfpx", directory], {
      cwd: "/",
      env: { PATH: process.env.PATH },
      detached: true,
      stdout: "ignore",
      stderr: "ignore",
    });
    try {
      return await use(directory);
    } finally {
      remover.stdin.end();
      await remover;
    }
  });
}
