// Numbers and times for people.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/** @param {number} count */
export const formatCount = (count) => whole.format(count);

/**
 * @param {number} count
 * @param {string} noun whose plural ends in s
 */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} us */
export function formatUs(us) {
  const size = Math.abs(us);
  const [scale, unit] = size >= 1e6 ? [1e6, "s"] : size >= 1e3 ? [1e3, "ms"] : [1, "µs"];
  return `${brief.format(us / scale)} ${unit}`;
}

/**
 * A moment, in milliseconds from the trace's start, with nothing rounded away.
 * @param {number} us
 */
export const formatInstant = (us) => (us / 1000).toLocaleString("en", { minimumFractionDigits: 3 });

/** @param {number} bytes */
export function formatBytes(bytes) {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(Math.abs(bytes), 1)) / 10), units.length - 1);
  return `${brief.format(bytes / 1024 ** power)} ${units[power]}`;
}

/** @param {number} pct */
export const formatPct = (pct) => (pct > 0 && pct < 0.05 ? "<0.1%" : `${pct.toFixed(1)}%`);

/**
 * @param {number} weight
 * @param {string} unit a stack source's
 */
export const formatWeight = (weight, unit) =>
  unit === "us" ? formatUs(weight) : unit === "bytes" ? formatBytes(weight) : formatCount(weight);

/** @type {typeof formatWeight} */
export const formatWithUnit = (weight, unit) =>
  unit === "us" || unit === "bytes" ? formatWeight(weight, unit) : plural(weight, unit.replace(/s$/, ""));

/** @type {typeof formatWeight} */
export const formatChange = (delta, unit) =>
  (delta > 0 ? "+" : delta < 0 ? "−" : "") + formatWeight(Math.abs(delta), unit);

/** @param {string | undefined} iso */
export const formatDate = (iso) =>
  iso ? new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "";

/**
 * "topWaitReasons" or "not_alive" as words.
 * @param {string} name
 */
export function words(name) {
  const text = name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
  return text.replace(/\b(gc|ui|dpc|cpu|io|etw|jit|pdb|alpc)(?=s?\b)|^./g, (part) => part.toUpperCase());
}

/** @param {{pid?: number, processName?: string}} row */
export const processLabel = ({ pid, processName = "(unknown)" }) =>
  pid === undefined || pid < 0 ? processName : `${processName} (${pid})`;
