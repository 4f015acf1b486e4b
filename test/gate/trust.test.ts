// The stores of macOS and Windows, with scripts in the place of the programs that read them.
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";
import { describe, expect, test } from "vitest";
import { createAuthority } from "../../src/gate/certificates.ts";
import { trustVariables } from "../../src/gate/setup/environment.ts";
import { authorities } from "../../src/pve/transport/authorities.ts";
import { temporaryTree } from "../support/tree.ts";
import { listening } from "./support.ts";

const [gate, vendor, company, stranger] = await Promise.all(
  ["gate", "vendor", "company", "stranger"].map(createAuthority),
);

const PROGRAMS = {
  darwin: [
    "security",
    `case "$*" in
      find-certificate*SystemRootCertificates.keychain) cat "$STORE/vendor";;
      find-certificate*) cat "$STORE/company" "$STORE/stranger";;
      verify-cert*) [ "$(cat "$5")" = "$(cat "$STORE/company")" ];;
    esac`,
  ],
  win32: ["System32/WindowsPowerShell/v1.0/powershell.exe", `sed 's/$/\r/' "$STORE/vendor" "$STORE/company"`],
};

function system(platform, script = PROGRAMS[platform][1]) {
  const [program] = PROGRAMS[platform];
  const store = temporaryTree({
    vendor: vendor.pem,
    company: company.pem,
    stranger: stranger.pem,
    [program]: `#!/bin/sh\n${script}\n`,
  });
  chmodSync(join(store, program), 0o755);
  return { STORE: store, SystemRoot: store, PATH: `${store}:${process.env.PATH}` };
}

async function isTrusted(authority, contexts) {
  const server = tls.createServer(await authority.issue(["127.0.0.1"]), (socket) => socket.on("error", () => {}));
  const port = Number((await listening(server)).split(":")[1]);
  for (const secureContext of contexts) {
    const socket = tls.connect({ host: "127.0.0.1", port, secureContext });
    const isAccepted = await once(socket, "secureConnect").then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (isAccepted) return true;
  }
  return false;
}

describe.each(["darwin", "win32"])("on %s", (platform) => {
  const fileFor = (env) => readFileSync(trustVariables(gate.pem, temporaryTree(), env, platform).SSL_CERT_FILE, "utf8");

  test("the gate's file holds what the system trusts, and nothing that it does not", () => {
    const text = fileFor(system(platform));
    expect([gate, vendor, company, stranger].map(({ pem }) => text.includes(pem))).toEqual([true, true, true, false]);
    expect(text.includes(tls.rootCertificates[0])).toBe(platform === "win32");
  });

  test("the user's own SSL_CERT_FILE takes the store's place, as it would without the gate", () => {
    const env = system(platform);
    expect(fileFor({ ...env, SSL_CERT_FILE: join(env.STORE, "stranger") })).toBe(gate.pem + stranger.pem);
  });

  test("a store that cannot be read stays in force", () => {
    expect(trustVariables(gate.pem, temporaryTree(), system(platform, "exit 1"), platform)).toEqual({});
  });

  test("the client trusts the store too", async () => {
    const contexts = authorities({ insecure: false, fingerprints: [] }, system(platform), platform);
    expect([await isTrusted(company, contexts), await isTrusted(stranger, contexts)]).toEqual([true, false]);
  });
});
