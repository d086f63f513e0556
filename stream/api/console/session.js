// The token: where it is kept, and what it says of itself.

const KEY = "firehose-token";

/**
 * @typedef {object} Session
 * @property {string} token
 * @property {string} name
 * @property {string[]} scopes With those that others imply. They only shape the page: the server decides.
 */

/**
 * @param {string} token
 * @returns {Session | undefined} Nothing, if it is no JWT of firehose's.
 */
export function sessionOf(token) {
  const [, payload] = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token) ?? [];
  try {
    const bytes = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
    /** @type {{sub: string, scope: string}} */
    const claims = JSON.parse(new TextDecoder().decode(bytes));
    const scopes = claims.scope.split(" ");
    return { token, name: claims.sub, scopes: scopes.includes("firehose") ? [...scopes, "filter", "sample"] : scopes };
  } catch {
    return undefined;
  }
}

/** @param {string} token Empty, to forget it. */
export const keepToken = (token) => sessionStorage.setItem(KEY, token);

/** Returns the tab's token. One in the address takes its place, and leaves the address. */
export function takeToken() {
  const link = new URLSearchParams(location.hash.slice(1));
  const given = link.get("token");
  if (given !== null) {
    keepToken(given);
    link.delete("token");
    history.replaceState(null, "", `#${link}`);
  }
  return sessionStorage.getItem(KEY) ?? "";
}
