export const HIDDEN = "(hidden)";

const SECRET_NAME =
  /pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd?|psk|auth)(?![a-z])|secret|token|credential|(?:private|api|access|auth|license|encryption)[_-]?key/i;

/** Whether a variable, argument or key of this name is likely to hold a secret. */
export function looksSecret(name: string): boolean {
  return SECRET_NAME.test(name.replace(/([a-z])([A-Z])/g, "$1_$2"));
}

/** Hides the password and the query of each URL. */
export function withoutUrlSecrets(text: string): string {
  return text
    .replace(/(:\/\/[^\s/:"]*:)[^\s/"]*@/g, `$1${HIDDEN}@`)
    .replace(/(:\/\/[^\s?"]{1,2000}\?)[^\s"]+/g, `$1${HIDDEN}`);
}

const LOGIN_KEY = /pass|ticket|otp/i;
const API_TOKEN = /@[\w.-]+![\w.-]+=|PVEAPIToken|PVEAuthCookie/;

/** Whether an entry of a query is a secret, by its key or by the shape of its value. */
export function isSecretEntry(key: string, value: unknown): boolean {
  if (looksSecret(key) || LOGIN_KEY.test(key)) return true;
  return typeof value === "string" && (API_TOKEN.test(value) || withoutUrlSecrets(value) !== value);
}
