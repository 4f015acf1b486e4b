// Stands in for GitHub as `gh` shows it, and for GitLab as the post-receive hook of a remote. Requests are kept in $REQUESTS.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

const { env } = process;
const requests = JSON.parse(readFileSync(env.REQUESTS, "utf8"));
const openFrom = (head) => requests.filter((each) => each.state === "open" && each.head === head);
const ownFrom = (head) => openFrom(head).filter((each) => !each.isCrossRepository);
const create = (head, base) =>
  requests.push({ number: requests.length + 1, state: "open", head, base, isCrossRepository: false });

function gh(args) {
  const names = ["head", "base", "json", "jq", "title", "body", "comment"];
  const options = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [{ head, base }, [, action, number]] = [values, positionals];
  if (action === "list") {
    const fields = (each) => Object.fromEntries(values.json.split(",").map((name) => [name, each[name]]));
    const found = openFrom(head).filter((each) => !base || each.base === base);
    process.stdout.write(execFileSync("jq", ["-r", values.jq], { input: JSON.stringify(found.map(fields)) }));
  } else if (action === "close") Object.assign(requests[number - 1], { state: "closed", comment: values.comment });
  else if (action === "create" && ownFrom(head).length === 0) {
    execFileSync("git", ["ls-remote", "--exit-code", "origin", head]);
    create(head, base);
  } else throw new Error(`refused: gh ${args.join(" ")}`);
}

function postReceive() {
  const [, commit, ref] = readFileSync(0, "utf8").trim().split(" ");
  const head = ref.replace("refs/heads/", "");
  const options = Object.entries(env).flatMap(([name, value]) => (/^GIT_PUSH_OPTION_\d/.test(name) ? value : []));
  const target = options.find((each) => each.startsWith("merge_request.target="))?.split("=")[1];
  if (/^0+$/.test(commit)) for (const each of ownFrom(head)) each.state = "closed";
  else if (options.includes("merge_request.create") && ownFrom(head).length === 0) create(head, target);
}

const [role, ...args] = process.argv.slice(2);
({ gh, postReceive })[role](args);
writeFileSync(env.REQUESTS, JSON.stringify(requests));
