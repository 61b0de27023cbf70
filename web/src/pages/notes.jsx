// A trace's notes, to read or to edit.
import { useAction, useRequest, useTool } from "../lib/hooks.js";
import { callTool, getJson } from "../lib/server.js";
import { canWrite } from "../lib/session.js";
import { onForm } from "../ui/fields.jsx";
import { Failure, Loading } from "../ui/states.jsx";

/** @typedef {import("./traces.jsx").TraceEntry} TraceEntry */

const LONG_NOTES = {
  symptom: "Symptom",
  successCriterion: "What would count as fixed",
  reproductionSteps: "Steps to reproduce",
};
const SHORT_NOTES = {
  ticket: "Ticket",
  workloadVersion: "Workload version",
  powerState: "Power state",
  captureProfile: "Capture profile",
  captureMode: "Capture mode",
  tags: "Tags, split by commas",
};

/**
 * The list cuts long notes short; this does not.
 * @param {string} path
 * @returns {import("../lib/hooks.js").Pending<TraceEntry>}
 */
export const useTraceEntry = (path) =>
  useRequest(path, (signal) => getJson(`/traces/${encodeURIComponent(path)}`, signal));

/** @param {{entry: TraceEntry, onSaved: () => void}} props */
function NotesForm({ entry, onSaved }) {
  const { run, isRunning, error } = useAction();
  /** @type {TraceEntry[]} */
  const traces = useTool({ tool: "list_traces", arguments: { top: 200 } }).answer?.traces ?? [];
  /** @type {Record<string, any>} */
  const stored = { ...entry, tags: entry.tags.join(", ") };

  // Only what changed is sent, so a teammate's edit of another note stays.
  /** @param {Record<string, string>} fields */
  async function save({ private: isPrivate, ...notes }) {
    /** @type {Record<string, unknown>} */
    const changed = Object.fromEntries(Object.entries(notes).filter(([name, text]) => text !== (stored[name] ?? "")));
    if ("tags" in changed) {
      changed.tags = notes.tags.trim().split(/\s*,\s*/);
    }
    if (Boolean(isPrivate) !== entry.private) {
      changed.private = !entry.private;
    }
    await callTool({ tool: "annotate_trace", arguments: { path: entry.path, ...changed } });
    onSaved();
  }

  return (
    <form onSubmit={onForm((fields) => run(() => save(fields)))}>
      <fieldset class="form two-columns" disabled={!canWrite()}>
        {Object.entries(LONG_NOTES).map(([name, label]) => (
          <label class="whole-row">
            {label}
            <textarea name={name} rows={2} defaultValue={stored[name]} />
          </label>
        ))}
        {Object.entries(SHORT_NOTES).map(([name, label]) => (
          <label>
            {label}
            <input name={name} defaultValue={stored[name]} />
          </label>
        ))}
        <label>
          Baseline trace
          <input name="baseline" list="baselines" defaultValue={entry.baseline} />
          <datalist id="baselines">
            {traces.map(({ path, name }) => path !== entry.path && <option value={path}>{name}</option>)}
          </datalist>
        </label>
        {entry.traceId && (
          <label class="check">
            <input name="private" type="checkbox" defaultChecked={entry.private} />
            Private
          </label>
        )}
      </fieldset>
      <Failure error={error} />
      {canWrite() && (
        <footer>
          <button class="primary" disabled={isRunning}>
            Save
          </button>
        </footer>
      )}
    </form>
  );
}

/** @param {{path: string, onSaved: () => void}} props */
export function Notes({ path, onSaved }) {
  const { answer, error, reload } = useTraceEntry(path);
  if (error) {
    return <Failure error={error} retry={reload} />;
  }
  return answer ? <NotesForm entry={answer} onSaved={onSaved} /> : <Loading />;
}
