// The process, thread and window that every view is about.
import { change, numberParam, param, without } from "../lib/address.js";
import { formatUs, plural } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { PROCESS_KEYS, THREAD_KEYS, toProcess, toWindow, WINDOW_KEYS } from "../lib/scope.js";
import { Select, TextField } from "../ui/fields.jsx";
import { useTrace } from "./trace-context.js";

/** @typedef {import("../ui/fields.jsx").Option} Option */
/** @typedef {{tid: number, threadName?: string, name?: string, startTimeUs: number, samples: number}} Thread */

/**
 * Rows as options. Where an id was reused, the label tells its lifetimes apart.
 * @param {{id: number, startUs: number, label: string}[]} rows
 * @returns {Option[]}
 */
function lifetimeOptions(rows) {
  const uses = new Map();
  rows.forEach(({ id }) => uses.set(id, (uses.get(id) ?? 0) + 1));
  return rows.map(({ id, startUs, label }) => [
    `${id}@${startUs}`,
    uses.get(id) > 1 ? `${label}, from ${formatUs(startUs)}` : label,
  ]);
}

/**
 * The option that an id from the address stands for; with no start, only if the id had one lifetime.
 * @param {Option[]} options
 * @param {string} id
 * @param {string | undefined} startUs
 */
function optionFor(options, id, startUs) {
  const matches = options.filter(([value]) => (startUs ? value === `${id}@${startUs}` : value.startsWith(`${id}@`)));
  return matches.length === 1 ? matches[0][0] : id;
}

function ProcessSelect() {
  const { processes } = useTrace();
  const options = lifetimeOptions(
    processes.map(({ pid, startUs, name }) => ({ id: pid, startUs, label: `${name} (${pid})` })),
  );
  const [pid, name] = [param("pid"), param("processName")];
  /** @param {string} value */
  function choose(value) {
    const [id, startUs] = value.split("@").map(Number);
    change(toProcess(value ? { pid: id, startUs } : undefined));
  }
  const value = pid ? optionFor(options, pid, param("processStartUs")) : name ? `Every ${name}` : "";
  return <Select label="Process" value={value} options={[["", "All processes"], ...options]} onChange={choose} />;
}

function ThreadSelect() {
  const { answer } = useTool(param("pid") ? callFromAddress("thread_lifetime", { top: 1000 }, PROCESS_KEYS) : null);
  const threads = [.../** @type {Thread[]} */ (answer?.threads ?? [])].sort((a, b) => b.samples - a.samples);
  const options = lifetimeOptions(
    threads.map(({ tid, threadName, startTimeUs, samples }) => ({
      id: tid,
      startUs: startTimeUs,
      label: [tid, threadName, samples && `(${plural(samples, "sample")})`].filter(Boolean).join(" "),
    })),
  );
  const tid = param("tid");
  /** @param {string} value */
  function choose(value) {
    const [id, threadStartUs] = value.split("@");
    change({ ...without(THREAD_KEYS), tid: id, threadStartUs });
  }
  const value = tid ? optionFor(options, tid, param("threadStartUs")) : "";
  return tid || param("pid") ? (
    <Select label="Thread" value={value} options={[["", "All threads"], ...options]} onChange={choose} />
  ) : null;
}

/**
 * A bound of a window, typed in milliseconds.
 * @param {{label: string, name: string, placeholder: string, replaces?: string[]}} props
 */
export function TimeParam({ label, name, placeholder, replaces = [] }) {
  const us = numberParam(name);
  return (
    <TextField
      label={label}
      type="number"
      class="time"
      placeholder={placeholder}
      value={us === undefined ? "" : String(us / 1000)}
      onCommit={(text) => change({ ...without(replaces), [name]: text && Math.round(Number(text) * 1000) })}
    />
  );
}

/** @param {{children: import("preact").ComponentChildren}} props */
export function ScopeBar({ children }) {
  const { durationUs } = useTrace().trace;
  return (
    <div class="controls" role="group" aria-label="Scope">
      <ProcessSelect />
      <ThreadSelect />
      <TimeParam label="From (ms)" name="startUs" placeholder="0" replaces={["startTime"]} />
      <TimeParam label="To (ms)" name="endUs" placeholder={String(durationUs / 1000)} replaces={["endTime"]} />
      {WINDOW_KEYS.some(param) && (
        <button onClick={() => change({ ...toWindow(), timeline: null })}>Whole trace</button>
      )}
      {children}
    </div>
  );
}
