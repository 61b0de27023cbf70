// The address is the page's whole state: #/PAGE?name=value&... Every change is a history entry, so Back undoes it.
import { signal } from "@preact/signals";

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Changes An empty value removes. */

function parse() {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, params: new URLSearchParams(query) };
}

export const address = signal(parse());
addEventListener("hashchange", () => (address.value = parse()));

/** @param {string} name */
export const param = (name) => address.value.params.get(name) || undefined;

/** @param {string} name */
export function numberParam(name) {
  const value = Number(param(name));
  return Number.isFinite(value) ? value : undefined;
}

/** @param {readonly string[]} names */
export const without = (names) => Object.fromEntries(names.map((name) => [name, null]));

/**
 * @param {string} page
 * @param {Changes} changes
 * @param {URLSearchParams} [base]
 */
export function hrefTo(page, changes, base) {
  const params = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const item of [value ?? []].flat().filter((each) => each !== "")) {
      params.append(name, String(item));
    }
  }
  return `#/${page}?${params}`.replace(/\?$/, "");
}

/**
 * This address with changes. Other rows start on their first page.
 * @param {Changes} changes
 */
export const hrefWith = (changes) => hrefTo(address.value.page, { offset: null, ...changes }, address.value.params);

/**
 * @param {string} href
 * @param {{replace?: boolean}} [options] `replace` is for typing, where each key should not be a step back
 */
export function go(href, { replace = false } = {}) {
  if (href !== location.hash) {
    history[replace ? "replaceState" : "pushState"](null, "", href);
    address.value = parse();
  }
}

/**
 * @param {Changes} changes
 * @param {{replace?: boolean}} [options]
 */
export const change = (changes, options) => go(hrefWith(changes), options);

/**
 * The part of an answer's `viewUrl` that stays on this page.
 * @param {unknown} viewUrl
 */
export const localHref = (viewUrl) => (typeof viewUrl === "string" ? /#\/trace\?.*/.exec(viewUrl)?.[0] : undefined);
