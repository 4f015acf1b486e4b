import yargs from "yargs";
import type { CommandEntry } from "../command.ts";

/** What yargs keeps of the declarations. Its types leave this method out. */
interface Declarations {
  getOptions(): {
    key: Record<string, true>;
    boolean: string[];
    default: Record<string, unknown>;
    choices: Record<string, string[]>;
  };
}

export interface Flag {
  /** Without dashes, and as it is typed: a flag that is on by default starts with `no-`. */
  readonly name: string;
  readonly takesValue: boolean;
  readonly choices: readonly string[];
}

export interface Declared {
  readonly flags: readonly Flag[];
  /** The choices for the first positional argument. */
  readonly choices: readonly string[];
}

/** The words that run a command, such as "disk push". */
export function nameOf({ usage }: CommandEntry): string {
  return usage.replace(/ [[<].*/, "");
}

export async function declaredBy({ usage, load }: CommandEntry): Promise<Declared> {
  const positionals: string[] = usage.match(/(?<=[[<])[\w-]+/g) ?? [];
  const parser = (await load()).command.flags(yargs().version(false));
  const { key, boolean, default: defaults, choices } = (parser as unknown as Declarations).getOptions();
  const flags = Object.keys(key)
    .filter((flag) => !positionals.includes(flag) && flag.length > 1)
    .map((flag) => ({
      name: defaults[flag] === true ? `no-${flag}` : flag,
      takesValue: !boolean.includes(flag),
      choices: choices[flag] ?? [],
    }));
  return { flags, choices: choices[positionals[0] ?? ""] ?? [] };
}
