// The start page: upload, and the traces that the server holds.
import { useSignalEffect } from "@preact/signals";

import { hrefWith, param } from "../lib/address.js";
import { formatBytes, formatDate, formatUs } from "../lib/format.js";
import { useAction, useTitle, useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { lastScope, reopenHref } from "../lib/scope.js";
import { callTool } from "../lib/server.js";
import { canWrite } from "../lib/session.js";
import { finishedUploads } from "../lib/uploads.js";
import { DialogButton } from "../ui/dialog.jsx";
import { SearchParam } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty, Failure } from "../ui/states.jsx";
import { PAGE_ROWS, Pager, Table } from "../ui/table.jsx";
import { DropZone } from "./drop-zone.jsx";
import { Notes } from "./notes.jsx";

/**
 * @typedef {{path: string, traceId?: string, name: string, sizeBytes: number, owner?: string, lastUsedAt?: string,
 *   pinned: boolean, private: boolean, baseline?: string, tags: string[], symptom?: string}} TraceEntry
 */

/** @param {string} path */
function describeLastScope(path) {
  const { pid, processName, startUs, endUs } = lastScope(path);
  const span =
    (startUs || endUs) && `${formatUs(Number(startUs ?? 0))} to ${endUs ? formatUs(Number(endUs)) : "the end"}`;
  const parts = [processName ?? (pid && `process ${pid}`), span].filter(Boolean);
  return parts.length ? `Reopens on ${parts.join(", ")}` : "";
}

/** @param {{trace: TraceEntry}} props */
function TraceName({ trace }) {
  return (
    <>
      <a class="trace-link" href={reopenHref(trace.path)} title={trace.path}>
        {trace.name}
      </a>
      {trace.pinned && <span class="badge accent">Pinned</span>}
      {trace.private && <span class="badge warn">Private</span>}
      {trace.tags.map((tag) => (
        <a class="badge" href={hrefWith({ search: `tag:${tag}` })}>
          {tag}
        </a>
      ))}
      <div class="muted clip">{[trace.symptom, describeLastScope(trace.path)].filter(Boolean).join(" · ")}</div>
    </>
  );
}

/** @param {{trace: TraceEntry, close: () => void, onDeleted: () => void}} props */
function ConfirmDelete({ trace, close, onDeleted }) {
  const { run, isRunning, error } = useAction();
  async function remove() {
    await callTool({ tool: "delete_trace", arguments: { path: trace.path } });
    close();
    onDeleted();
  }
  return (
    <>
      <p>The file, its notes, its exports and its handoffs are removed for good.</p>
      <Failure error={error} />
      <footer>
        <button onClick={close}>Keep it</button>
        <button class="danger" disabled={isRunning} onClick={() => run(remove)}>
          Delete for good
        </button>
      </footer>
    </>
  );
}

/** @param {{trace: TraceEntry, onPin: () => void, onChanged: () => void}} props */
function TraceActions({ trace, onPin, onChanged }) {
  return (
    <>
      <DialogButton label="Notes" title={`Notes on ${trace.name}`} class="quiet">
        {(close) => <Notes path={trace.path} onSaved={() => (close(), onChanged())} />}
      </DialogButton>
      {canWrite() && trace.traceId && (
        <>
          <button class="quiet pin" title="A pinned trace is never removed for its age" onClick={onPin}>
            {trace.pinned ? "Unpin" : "Pin"}
          </button>
          <DialogButton label="Delete" title={`Delete ${trace.name}?`} class="quiet">
            {(close) => <ConfirmDelete trace={trace} close={close} onDeleted={onChanged} />}
          </DialogButton>
        </>
      )}
    </>
  );
}

export function TracesPage() {
  useTitle("Traces");
  /** @type {import("../lib/hooks.js").ToolState<{traces: TraceEntry[], tracesOmitted: number}>} */
  const state = useTool(callFromAddress("list_traces", { top: PAGE_ROWS }));
  useSignalEffect(() => void (finishedUploads.value && state.reload()));
  const pinning = useAction();
  /** @param {TraceEntry} trace */
  const pin = ({ path, pinned }) =>
    pinning.run(() => callTool({ tool: "annotate_trace", arguments: { path, pinned: !pinned } }).then(state.reload));

  /** @type {import("../ui/table.jsx").Column<TraceEntry>[]} */
  const columns = [
    { title: "Trace", kind: "wide", cell: (trace) => <TraceName trace={trace} /> },
    { title: "Size", kind: "number", cell: (trace) => formatBytes(trace.sizeBytes) },
    {
      title: "From",
      kind: "tight",
      cell: (trace) => (trace.traceId ? trace.owner : <span class="muted">Trace root</span>),
    },
    { title: "Last used", kind: "tight", cell: (trace) => formatDate(trace.lastUsedAt) },
    {
      title: "Actions",
      kind: "tight",
      cell: (trace) => (
        <TraceActions key={trace.path} trace={trace} onPin={() => pin(trace)} onChanged={state.reload} />
      ),
    },
  ];
  return (
    <div class="page narrow">
      {canWrite() && <DropZone />}
      <Failure error={pinning.error} />
      <Panel
        title="Traces"
        state={state}
        hides={["no_traces"]}
        controls={<SearchParam label="Search names, notes and tags" name="search" />}
      >
        {({ traces, tracesOmitted }) => (
          <>
            {traces.length ? (
              <Table label="Traces" columns={columns} rows={traces} />
            ) : param("search") ? (
              <Empty title="No trace matches">Each word must be in a name, an owner, a note or a tag.</Empty>
            ) : (
              <Empty title="No traces yet">
                Record one on Windows with <code>wpr -start CPU</code>, then <code>wpr -stop app.etl</code>.
              </Empty>
            )}
            <Pager shown={traces.length} omitted={tracesOmitted} />
          </>
        )}
      </Panel>
    </div>
  );
}
