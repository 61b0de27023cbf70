// What the server remembers of symbols, and the buttons that make it forget.
import { formatBytes, formatDate, words } from "../lib/format.js";
import { useAction } from "../lib/hooks.js";
import { callTool } from "../lib/server.js";
import { canWrite } from "../lib/session.js";
import { Panel } from "../ui/panel.jsx";
import { Failure } from "../ui/states.jsx";
import { Omitted, Table } from "../ui/table.jsx";

/**
 * @typedef {{failures: {place: string, result: string, detail?: string, untilTime: string}[], failuresOmitted: number,
 *   processedFiles: {name: string, sizeBytes: number, time: string}[], processedFilesOmitted: number,
 *   processedBytes: number}} Caches
 */

/** @param {{state: import("../lib/hooks.js").ToolState<Caches>, onCleared: () => void}} props */
export function SymbolCaches({ state, onCleared }) {
  const { run, isRunning, error } = useAction();
  /** @type {(kind: string, label: string) => import("preact").ComponentChildren} */
  const clearButton = (kind, label) =>
    canWrite() && (
      <button
        disabled={isRunning}
        onClick={() =>
          run(() => callTool({ tool: "symbol_cache", arguments: { action: "clear", kind } }).then(onCleared))
        }
      >
        {label}
      </button>
    );
  return (
    <Panel title="Symbol caches" state={state}>
      {({ failures, failuresOmitted, processedFiles, processedFilesOmitted, processedBytes }) => (
        <>
          <Failure error={error} />
          <div class="controls">
            <h3>Remembered failures</h3>
            {failures.length + failuresOmitted ? clearButton("failures", "Forget them and ask again") : <span class="muted">None</span>}
          </div>
          {failures.length > 0 && (
            <Table
              label="Remembered failures"
              rows={failures}
              columns={[
                { title: "Place", kind: "wide", cell: ({ place }) => <span title={place}>{place}</span> },
                {
                  title: "Result",
                  kind: "clipped",
                  cell: ({ result, detail }) => <span title={detail}>{words(result)}</span>,
                },
                { title: "Until", kind: "tight", cell: ({ untilTime }) => formatDate(untilTime) },
              ]}
            />
          )}
          <Omitted count={failuresOmitted} />
          <div class="controls">
            <h3>Processed files</h3>
            <span class="muted">{processedBytes ? formatBytes(processedBytes) : "None"}</span>
            {processedBytes > 0 && clearButton("processed", "Remove them")}
          </div>
          {processedFiles.length > 0 && (
            <Table
              label="Processed files"
              rows={processedFiles}
              columns={[
                { title: "Name", kind: "wide", cell: ({ name }) => name },
                { title: "Size", kind: "number", cell: ({ sizeBytes }) => formatBytes(sizeBytes) },
                { title: "Made", kind: "tight", cell: ({ time }) => formatDate(time) },
              ]}
            />
          )}
          <Omitted count={processedFilesOmitted} />
        </>
      )}
    </Panel>
  );
}
