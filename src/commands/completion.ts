// The scripts are written out from the commands' own declarations, so a key press starts no process.
import { ENTRIES } from "../explain/pages.ts";
import { groupBy } from "../support/collections.ts";
import { EXIT } from "../support/io.ts";
import { quoteWord } from "../terraform/arguments.ts";
import { type Command, type CommandEntry, type CommandTable, defineCommand } from "./command.ts";
import { declaredBy, type Flag, nameOf } from "./shared/declared.ts";

interface Completable {
  readonly name: string;
  readonly summary: string;
  readonly flags: readonly Flag[];
  /** The choices for the word after the command's name. */
  readonly words: readonly string[];
}

async function describe(entry: CommandEntry): Promise<Completable> {
  const [name = "", second] = nameOf(entry).split(" ");
  const { flags, choices } = await declaredBy(entry);
  // The parser takes any code, so that a misspelt one gets its nearest match and not a list of all.
  const words = name === "explain" ? ENTRIES.map(({ code }) => code) : choices;
  return { name, summary: entry.summary, flags, words: second ? [second] : words };
}

/** Commands that share their first word complete as one, with the flags of all. */
async function describeAll(table: CommandTable): Promise<Completable[]> {
  const byName = groupBy(await Promise.all(table.commands.map(describe)), ({ name }) => name);
  return [...byName].map(([name, group]) => ({
    name,
    summary: table.groups.get(name) ?? group[0]?.summary ?? "",
    flags: [...new Map(group.flatMap(({ flags }) => flags.map((flag) => [flag.name, flag] as const))).values()],
    words: group.flatMap(({ words }) => words),
  }));
}

function bash(commands: readonly Completable[]): string {
  const offer = (pattern: string, words: readonly string[]): string =>
    `    ${pattern}) words=${quoteWord(words.join(" "))} ;;`;
  const names = commands.map(({ name }) => name);
  const cases = commands.flatMap(({ name, flags, words }) => [
    ...flags.filter(({ choices }) => choices.length > 0).map((flag) => offer(`${name}:--${flag.name}:*`, flag.choices)),
    offer(
      `${name}:*:-`,
      flags.map((flag) => `--${flag.name}`),
    ),
    ...(words.length > 0 ? [offer(`${name}:${name}:*`, words)] : []),
  ]);
  return `_tfpx() {
  local current="\${COMP_WORDS[COMP_CWORD]}" previous="\${COMP_WORDS[COMP_CWORD-1]}" command="" words="" i
  for ((i = COMP_CWORD - 1; i > 0; i--)); do
    case "\${COMP_WORDS[i]}" in ${names.join("|")}) command="\${COMP_WORDS[i]}" ;; esac
  done
  case "$command:$previous:\${current:0:1}" in
${[offer(":--*:*", []), offer(":*:-", ["--help", "--version"]), offer(":*", names), ...cases].join("\n")}
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _tfpx tfpx
`;
}

function fish(commands: readonly Completable[]): string {
  const lines = commands.flatMap(({ name, summary, flags, words }) => {
    const within = `complete -c tfpx -n '__fish_seen_subcommand_from ${name}'`;
    const value = ({ takesValue, choices }: Flag): string =>
      choices.length > 0 ? ` -x -a '${choices.join(" ")}'` : takesValue ? " -r" : "";
    return [
      `complete -c tfpx -n __fish_use_subcommand -f -a ${name} -d ${quoteWord(summary)}`,
      ...(words.length > 0 ? [`${within} -a '${words.join(" ")}'`] : []),
      ...flags.map((flag) => `${within} -l ${flag.name}${value(flag)}`),
    ];
  });
  return `${lines.join("\n")}\n`;
}

const SHELLS = {
  bash,
  zsh: (commands: readonly Completable[]): string => `autoload -U +X bashcompinit && bashcompinit\n${bash(commands)}`,
  fish,
};

export const completing = (table: CommandTable): Command =>
  defineCommand({
    flags: (parser) =>
      parser
        .positional("shell", {
          choices: ["bash", "zsh", "fish"] as const,
          demandOption: true,
          describe: "Whose script to print",
        })
        .example("$0 completion bash > ~/.local/share/bash-completion/completions/tfpx", "")
        .example("$0 completion zsh > ~/.tfpx.zsh", "Then source it in ~/.zshrc, after compinit")
        .example("$0 completion fish > ~/.config/fish/completions/tfpx.fish", ""),

    async run({ shell }, io) {
      io.stdout.write(SHELLS[shell](await describeAll(table)));
      return EXIT.done;
    },
  });
