// The operator's token. It lasts as long as the tab, and is never left in the address bar.

const KEY = "flagfall.token";

export const storedToken = () => sessionStorage.getItem(KEY);
export const storeToken = (token: string) => sessionStorage.setItem(KEY, token);
export const forgetToken = () => sessionStorage.removeItem(KEY);

export function takeTokenFromAddress(): string | null {
  if (!location.hash.startsWith("#token=")) return null;
  const token = location.hash.slice("#token=".length);
  history.replaceState(null, "", location.pathname);
  return token;
}

/** Whom a token names, or null if the text is not a JWT. Only the server can tell whether it is valid. */
export function subjectOf(token: string): string | null {
  const payload = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1] ?? "";
  try {
    const binary = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    const json = new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0)));
    const { sub } = JSON.parse(json) as { sub?: unknown };
    return typeof sub === "string" ? sub : "";
  } catch {
    return null;
  }
}
