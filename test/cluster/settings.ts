import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";

/** The suite did not start, and has changed nothing. */
export class Refusal extends Error {}

/** The parallel clones need a template and six more. */
const FEWEST_VMIDS = 10;
const MOST_VMIDS = 100;

const matching = (pattern, wanted) => z.string(wanted).regex(pattern, wanted);
const token = (whose) => matching(/^[^\s@]+@[^\s!]+![^\s=]+=\S+$/, `${whose}, as USER@REALM!NAME=SECRET`);
const list = (item) =>
  z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(item));
const flag = z
  .enum(["0", "1"], "1 or 0")
  .default("0")
  .transform((value) => value === "1");

const RANGE = `a range of ${FEWEST_VMIDS} to ${MOST_VMIDS} unused VMIDs, such as 9100-9109`;
const vmids = matching(/^[1-9]\d{2,8}-[1-9]\d{2,8}$/, RANGE)
  .transform((text) => text.split("-").map(Number))
  .refine(([first, last]) => last - first + 1 >= FEWEST_VMIDS && last - first < MOST_VMIDS, RANGE)
  .transform(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => first + index));

/** Each is the variable `TFPX_TEST_NAME`. Those of tfpx and the providers may name a cluster in use, so none is read. */
const variables = z.object({
  ENDPOINT: matching(/^https:\/\/[^\s/@?#]+\/?$/, "the URL of a spare cluster, such as https://HOST:8006")
    .refine(URL.canParse, "a URL with a valid host and port")
    .transform((url) => url.replace(/\/$/, "")),
  TOKEN: token("an administrator's API token"),
  VMIDS: vmids,
  POOL: matching(/^[\w.-]+$/, "an empty pool that is not nested"),
  STORAGE: matching(/^[a-z][\w.-]*$/i, "a storage for the guests' disks"),
  OTHER_STORAGE: matching(/^[a-z][\w.-]*$/i, "a second storage for disks").optional(),
  CA_FILE: z.string().optional(),
  INSECURE: flag,
  NODES: list(matching(/^[a-z\d-]+$/i, "names of nodes, with commas between them")).optional(),
  CT_TEMPLATE: matching(/^[\w.-]+:vztmpl\/[\w.+-]+$/, "a volume, such as local:vztmpl/FILE.tar.zst").optional(),
  HA: flag,
  READ_TOKEN: token("a token").optional(),
  WRITE_TOKEN: token("a token").optional(),
  PROVIDERS: list(z.enum(["bpg", "telmate", "none"], "a list of bpg, telmate and none")).default(["bpg", "telmate"]),
  BINARY: z.enum(["tofu", "terraform"], "tofu or terraform").default("tofu"),
});

const camelCase = (name) => name.toLowerCase().replace(/_(.)/g, (_all, letter) => letter.toUpperCase());

function readAuthority(file) {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw new Refusal(`Cannot read ${file} (${error.code}). Set TFPX_TEST_CA_FILE to a copy of pve-root-ca.pem.`);
  }
}

export function readSettings(env) {
  const given = Object.keys(variables.shape).map((name) => [name, env[`TFPX_TEST_${name}`] || undefined]);
  const { data, error } = variables.safeParse(Object.fromEntries(given));
  if (error) {
    const lines = error.issues.map(({ path, message }) => `Set TFPX_TEST_${String(path[0])} to ${message}.`);
    throw new Refusal([...new Set(lines), "docs/versions.md says how to run this suite."].join("\n"));
  }
  const settings = Object.fromEntries(Object.entries(data).map(([name, value]) => [camelCase(name), value]));
  if (!settings.caFile) return settings;
  // npm runs a script in the project's root, and keeps the caller's directory in INIT_CWD.
  const caFile = resolve(env.INIT_CWD ?? ".", settings.caFile);
  return { ...settings, caFile, ca: readAuthority(caFile), insecure: false };
}

export const secretsOf = ({ token, readToken, writeToken }) =>
  [token, readToken, writeToken].filter(Boolean).map((each) => each.slice(each.indexOf("=") + 1));
