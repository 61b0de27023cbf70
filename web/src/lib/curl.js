// A call as a command line.

/** @typedef {"sh" | "PowerShell"} Shell */

/**
 * JSON in plain ASCII with no single quote, so that no name from a trace can end the quotes of either shell.
 * @param {unknown} value
 */
function quotedJson(value) {
  /** @param {string} letter */
  const escape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `'${JSON.stringify(value).replace(/[^ -&(-~]/g, escape)}'`;
}

/**
 * The token itself is never shown.
 * @param {import("./session.js").User} user
 * @param {Shell} shell
 * @param {string} [flag]
 */
export const tokenHeader = (user, shell, flag = "-H") =>
  user.needsToken ? ` ${flag} "Authorization: Bearer $${shell === "sh" ? "" : "env:"}ETWLENS_TOKEN"` : "";

/**
 * @param {import("./server.js").Call} call
 * @param {import("./session.js").User} user
 * @param {Shell} shell
 */
export function curlLine(call, user, shell) {
  const target = `-sS${tokenHeader(user, shell)} ${user.baseUrl}/api/${call.tool}`;
  const body = quotedJson(call.arguments);
  // Windows PowerShell strips the quotes from an argument, but not from a pipe.
  return shell === "sh" ? `curl ${target} -d ${body}` : `${body} | curl.exe ${target} -d '@-'`;
}
