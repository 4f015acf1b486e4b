// What a command line that the parser refuses may have meant.
import { mention, tfpx } from "../../support/cure.ts";
import { UserError } from "../../support/errors.ts";
import { didYouMean, nearest } from "../../support/nearest.ts";
import type { CommandEntry } from "../command.ts";
import { declaredBy, nameOf } from "./declared.ts";

/** How far the parser came. */
export interface Reached {
  /** The first word of a command that has two. */
  group?: string;
  entry?: CommandEntry;
}

function flagNames(words: readonly string[]): string[] {
  return words.flatMap((word) => /^--?([^-=][^=]*)/.exec(word)?.[1] ?? []);
}

/** Each flag that takes no value may be typed with `no-`. */
async function flagsOf(entry: CommandEntry): Promise<string[]> {
  const { flags } = await declaredBy(entry);
  const negated = flags.filter(({ name, takesValue }) => !takesValue && !name.startsWith("no-"));
  return [...flags.map(({ name }) => name), ...negated.map(({ name }) => `no-${name}`)];
}

function nearestCommand(word: string, commands: readonly CommandEntry[], group?: string): string | undefined {
  const names = commands.map(nameOf);
  if (group) {
    const seconds = names.flatMap((name) => (name.startsWith(`${group} `) ? name.slice(group.length + 1) : []));
    const second = nearest(word, seconds);
    return second && `${group} ${second}`;
  }
  const firsts = names.map((name) => name.split(" ")[0] ?? "");
  return names.find((name) => name.endsWith(` ${word}`)) ?? nearest(word, [...names, ...firsts, "help", "--version"]);
}

/** @param message The parser's own, which names an unknown flag without its dashes, and once more in camel case. */
export async function usageError(
  message: string,
  argv: readonly string[],
  { group, entry }: Reached,
  commands: readonly CommandEntry[],
): Promise<UserError> {
  const listing = entry
    ? `${mention(tfpx(...nameOf(entry).split(" "), "--help"))} lists its flags.`
    : `${mention(tfpx("--help"))} lists the commands.`;
  const fail = (problem: string, meant?: string): UserError =>
    new UserError(problem, [didYouMean(meant), listing], { code: "usage" });
  const unknown = /^Unknown arguments?: (.*)/s.exec(message)?.[1]?.split(", ") ?? [];
  const word = argv.find((each) => unknown.includes(each));
  if (!entry && word !== undefined)
    return fail(`tfpx has no command "${group ? `${group} ` : ""}${word}"`, nearestCommand(word, commands, group));
  const flag = flagNames(argv).find((name) => unknown.includes(name) || unknown.includes(name.replace(/^no-/, "")));
  if (flag === undefined) return fail(message);
  const meant = entry && nearest(flag, await flagsOf(entry));
  return fail(`Unknown argument: ${flag}`, meant && `--${meant}`);
}

/**
 * For a command that hands the flags that it does not know to the binary. A newer binary may have such a flag, so these
 * are only notes.
 */
export async function notesOnPassedFlags(entry: CommandEntry, passed: readonly string[]): Promise<string[]> {
  const own = await flagsOf(entry);
  return flagNames(passed).flatMap((flag) => {
    const meant = own.includes(flag) ? undefined : nearest(flag, own);
    return meant ? `Note: tfpx has no --${flag}, and hands it to the binary. ${didYouMean(`--${meant}`)}` : [];
  });
}
