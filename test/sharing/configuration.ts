// Puts the draws together as a repository: the root module `main`, and whatever lies around it.
import { requirementsOf } from "../providers-live/support/providers.ts";
import { block, GUEST_MODULE, MAIN } from "./hcl.ts";
import { READERS } from "./readers.ts";
import { addGuests, movedAttribute, PASSAGES, repetitionOf } from "./routes.ts";
import { SHARERS } from "./sharers.ts";
import { SOURCES } from "./sources.ts";

const FIRST_VMID = 101;

function expressionsOf({ hasEntries, isSensitive }, { data, nodeOf, isMarked }) {
  const written = nodeOf ?? (data && (({ key, entry }) => (hasEntries ? `${entry ?? `${data}[${key}]`}.node` : data)));
  return written && isSensitive && !isMarked ? (at) => `sensitive(${written(at)})` : written;
}

/** What sharers and readers add to. */
function createSite(drawn) {
  const source = SOURCES[drawn.source](drawn);
  const fromSource = expressionsOf(drawn, source);
  const [declarations, routed] = PASSAGES[drawn.passage](fromSource);
  const site = {
    drawn,
    source,
    fromSource,
    routed,
    movedAt: { key: `"${"ab"[drawn.moved]}"`, index: String(drawn.moved) },
    files: { ...source.files },
    links: {},
    afterApply: {},
    own: {},
    deployments: [],
    unmarked: (expression) => (drawn.isSensitive ? `nonsensitive(${expression})` : expression),

    add(path, ...texts) {
      site.files[path] = [site.files[path], ...texts].filter(Boolean).join("\n");
    },

    addRoot(deployment, ...texts) {
      site.add(`${deployment.directory}/main.tf`, requirementsOf(drawn.provider), ...texts);
      site.deployments.push(deployment);
    },

    /** The moved guest's value as the root module has it: at its source, or further along its way. */
    shared(name) {
      if (drawn.source.startsWith("module")) return movedAttribute(drawn, "given");
      return (drawn.chance(`${name} is at the source`, 0.5) ? fromSource : routed)(site.movedAt);
    },

    /** Adds `write(node, vmid)` to the root module, or to the guest's own. */
    addBeside(name, write) {
      if (drawn.nesting !== "root" && drawn.chance(`${name} is inside`, 0.5))
        site.add(GUEST_MODULE, write("var.node", "var.vmid"));
      else site.add(MAIN, write(site.shared(name), "local.base"));
    },
  };
  site.addRoot(
    { directory: "main", variableFile: source.variableFile, base: FIRST_VMID },
    block('variable "base"', `default = ${FIRST_VMID}`),
    block(
      "locals",
      'names = ["a", "b"]',
      `base = var.base${drawn.sharers.includes("other workspace") ? " + local.offset" : ""}`,
    ),
    declarations,
  );
  return site;
}

/**
 * `files` and `links` are by their paths in the repository, and `afterApply` holds the files that come later.
 * The first of the `deployments` has the guest that moves, whose VMID is `vmid`. `unmanaged` guests await an import.
 */
export function configurationOf(drawn) {
  const site = createSite(drawn);
  for (const name of drawn.sharers) SHARERS[name].add(site);
  for (const name of drawn.readers) READERS[name](site);
  addGuests(site, repetitionOf(drawn, drawn.hasEntries && !site.source.isMarked ? site.source.data : undefined));
  const { files, links, afterApply, deployments, unmanaged } = site;
  const found = deployments.flatMap(({ base }) => (base && unmanaged ? base + unmanaged.offset : []));
  return {
    files,
    links,
    afterApply,
    deployments,
    vmid: FIRST_VMID + drawn.moved,
    unmanaged: found.map((vmid) => ({ vmid, type: unmanaged.type, name: `g${vmid}` })),
  };
}
