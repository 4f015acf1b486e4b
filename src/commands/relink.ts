import type { Link } from "../importer/relink/link.ts";
import { planRelink } from "../importer/relink/relink.ts";
import { Clusters } from "../project/clusters.ts";
import { destinationOf, Project } from "../project/project.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { conclude, exitStatusOf } from "./shared/diagnostics.ts";
import { COMMON_FLAGS, projectOptions, WRITER_FLAGS } from "./shared/flags.ts";
import { ADDRESSES } from "./shared/roots.ts";
import { Terminal } from "./shared/terminal.ts";
import { previewAndWrite, settleInterrupted } from "./shared/writing.ts";

function describe({ address, cause, was, vmid, evidence }: Link): string {
  const what = {
    refactor: `was ${was}`,
    restore: `was VMID ${was}, and has been restored`,
    import: "was imported",
    upgrade: "was written by an older provider",
  }[cause];
  return `${address}${vmid ? ` (${vmid})` : ""} ${what}: ${evidence}`;
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        "allow-side-effects": {
          type: "boolean",
          describe: "Go ahead even if another resource reads a VMID or a node that changes",
        },
        ...WRITER_FLAGS,
        ...COMMON_FLAGS,
      })
      .example("$0 relink --dry-run", "Show which guest each block means, and why")
      .example("$0 relink module.web --verify", "Join one module's blocks to their guests, and check with a plan"),

  async run(flags, io, argv) {
    const [options, terminal] = [projectOptions(flags, io, argv), new Terminal(io, flags.json)];
    const writer = { flags, options, terminal, destination: destinationOf(options) };
    await settleInterrupted(writer);
    const project = await Project.open(options, writer.destination);
    const planned = await planRelink(project, await writer.destination.store.document(), new Clusters(io), {
      addresses: flags.addresses ?? [],
      allowsSideEffects: !!flags.allowSideEffects,
    });
    const { change, links, checked } = planned;
    if (links.length > 0) terminal.print(`${links.map(describe).join("\n")}\n`);
    const delivery = await previewAndWrite(change, writer);
    const diagnostics = [...planned.diagnostics, ...delivery.diagnostics];
    if (delivery.outcome === "nothing")
      terminal.print(
        exitStatusOf(diagnostics) ? "Nothing was changed." : `Nothing to relink: ${counted(checked, "guest")} checked.`,
      );
    if (delivery.outcome === "written" && links.some(({ method }) => method === "moved-block"))
      terminal.print("The next apply carries out the moved blocks. It writes nothing to the cluster for them.");
    return conclude(terminal, diagnostics, {
      ...delivery.json,
      links: links.map(({ was = null, vmid = null, ...rest }) => ({ ...rest, was, vmid })),
    });
  },
});
