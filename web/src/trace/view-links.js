// The views of a trace, and the links between them. A tool's `viewUrl` names one by its key.
import { address, hrefTo, param } from "../lib/address.js";
import { SCOPE_KEYS } from "../lib/scope.js";

/**
 * @typedef {object} View
 * @property {string} label
 * @property {string} [tool] the call that the address's parameters are for; with none, the address names it and
 *   only a link leads here
 * @property {string[]} own parameters that the view has a control for; any other is shown as a filter chip
 * @property {boolean} [hasStacks] filters carry over between such views
 */

const BASELINE_KEYS = ["baselinePath", "baselineStartUs", "baselineEndUs"];
const EVENT_KEYS = ["provider", "event", "where", "text", "groupBy", "field", "includeStack", "mode"];

/** @type {Record<string, View>} */
export const VIEWS = {
  overview: { label: "Overview", tool: "triage", own: ["nameContains", "orderBy", "includeSystem"] },
  flame: {
    label: "Flame graph",
    tool: "call_tree",
    own: ["direction", "zoom", "search", "maxNodes", "minPct"],
    hasStacks: true,
  },
  functions: { label: "Functions", tool: "top_stacks", own: ["sortBy"], hasStacks: true },
  callers: { label: "Callers", tool: "caller_callee", own: ["function", "sortBy"], hasStacks: true },
  source: { label: "Source", tool: "source_lines", own: ["function", "sortBy"], hasStacks: true },
  disassembly: { label: "Disassembly", tool: "disassemble", own: ["function", "sortBy", "address"], hasStacks: true },
  "critical-path": { label: "Critical path", tool: "critical_path", own: ["segment", "exact"] },
  compare: {
    label: "Compare",
    tool: "compare_traces",
    own: [...BASELINE_KEYS, "weight", "perSecond", "widths", "zoom", "search"],
    hasStacks: true,
  },
  events: { label: "Events", tool: "query_events", own: EVENT_KEYS },
  sql: { label: "SQL", tool: "query_sql", own: ["sql"] },
  symbols: { label: "Symbols", tool: "diagnose_symbols", own: ["module", "missingKeysOnly"] },
  answer: { label: "Answer", own: ["tool"] },
};

/** What every view keeps. */
export const LASTING_KEYS = ["path", "source", "timeline", ...SCOPE_KEYS];

export function currentView() {
  const key = param("view") ?? "";
  return Object.hasOwn(VIEWS, key) ? key : "overview";
}

/**
 * Another view of the same trace and scope.
 * @param {string} key
 * @param {import("../lib/address.js").Changes} [changes]
 */
export function viewHref(key, changes = {}) {
  const [from, to] = [VIEWS[currentView()], VIEWS[key]];
  /** @param {string} name */
  const isCarried = (name) =>
    from.hasStacks && to.hasStacks && (!from.own.includes(name) || (name === "function" && to.own.includes(name)));
  const kept = [...address.value.params].filter(
    ([name]) => from === to || LASTING_KEYS.includes(name) || isCarried(name),
  );
  return hrefTo("trace", { view: key, offset: null, ...changes }, new URLSearchParams(kept));
}
