// The authorities that the operating system trusts. Node 20 cannot read the stores of macOS and Windows, so their own
// programs are asked.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Environment, without } from "../../support/io.ts";

/** Where Debian, Red Hat, SUSE, Alpine, macOS and the BSDs keep a copy of them. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
  "/usr/local/etc/ssl/cert.pem",
  "/usr/local/share/certs/ca-root-nss.crt",
];

const PATIENCE_MS = 20_000;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const APPLES_ROOTS = "/System/Library/Keychains/SystemRootCertificates.keychain";

/** The user's store includes the machine's, and with it what a domain has handed out. */
const WINDOWS_SCRIPT = [
  "$banned = (Get-ChildItem Cert:\\CurrentUser\\Disallowed).Thumbprint",
  "Get-ChildItem Cert:\\CurrentUser\\Root | Where-Object { $banned -notcontains $_.Thumbprint } | ForEach-Object { " +
    "'-----BEGIN CERTIFICATE-----'; [Convert]::ToBase64String($_.RawData, 'InsertLineBreaks'); '-----END CERTIFICATE-----' }",
].join("; ");

export function systemBundle(): string | undefined {
  return BUNDLES.find((path) => existsSync(path));
}

export function hasStore(platform: string): boolean {
  return platform === "darwin" || platform === "win32";
}

/** Undefined if the program fails. */
function outputOf(program: string, args: readonly string[], env: Environment): string | undefined {
  try {
    return execFileSync(program, args, {
      env,
      encoding: "utf8",
      stdio: "pipe",
      timeout: PATIENCE_MS,
      maxBuffer: 2 ** 24,
    });
  } catch {
    return undefined;
  }
}

function certificatesIn(text: string | undefined): string[] | undefined {
  return text?.replaceAll("\r", "").match(CERTIFICATE) ?? undefined;
}

/** The other keychains also hold certificates that nobody has trusted, so each of theirs is verified. */
function fromKeychains(env: Environment): string[] | undefined {
  const security = (...args: string[]): string | undefined => outputOf("security", args, env);
  const roots = certificatesIn(security("find-certificate", "-a", "-p", APPLES_ROOTS));
  if (!roots) return undefined;
  const directory = mkdtempSync(join(tmpdir(), "tfpx-"));
  const isTrusted = (pem: string): boolean => {
    const file = join(directory, "certificate.pem");
    writeFileSync(file, pem);
    return security("verify-cert", "-p", "ssl", "-c", file, "-l", "-L") !== undefined;
  };
  try {
    return [...roots, ...(certificatesIn(security("find-certificate", "-a", "-p")) ?? []).filter(isTrusted)];
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** Each as PEM. Undefined if the store cannot be read. */
export function storedAuthorities(platform: string, env: Environment): string[] | undefined {
  if (platform === "darwin") return fromKeychains(env);
  // By its bare name, Windows would look for it in the working directory first.
  const shell = join(
    env.SystemRoot ?? env.SYSTEMROOT ?? "C:\\Windows",
    "System32/WindowsPowerShell/v1.0/powershell.exe",
  );
  // PowerShell 7's modules, which that variable names under it, cannot be loaded by this one.
  const own = without(env, /^PSModulePath$/i);
  return certificatesIn(outputOf(shell, ["-NoProfile", "-NonInteractive", "-Command", WINDOWS_SCRIPT], own));
}
