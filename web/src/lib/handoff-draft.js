// The calls gathered for a handoff, by trace. They outlast a reload of the tab.
import { signal } from "@preact/signals";

import { recall, remember } from "./storage.js";

/** @typedef {import("./server.js").Call} Call */

const drafts = signal(new Map(/** @type {[string, Call[]][]} */ (recall("handoffs", "sessionStorage") ?? [])));

/** @param {string} path */
export const draftCalls = (path) => drafts.value.get(path) ?? [];

/**
 * @param {string} path
 * @param {Call[]} calls
 */
export function setDraftCalls(path, calls) {
  drafts.value = new Map([...drafts.value, [path, calls]]);
  remember("handoffs", [...drafts.value], "sessionStorage");
}

/** @type {(a: Call, b: Call) => boolean} */
export const isSameCall = (a, b) => JSON.stringify(a) === JSON.stringify(b);
