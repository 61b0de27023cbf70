// Why frames have no names: each module's search, and the ways to mend it.
import { useEffect, useRef, useState } from "preact/hooks";

import { formatCount, plural, words } from "../lib/format.js";
import { useAction, useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { callTool, request } from "../lib/server.js";
import { canWrite } from "../lib/session.js";
import { useTrace } from "../trace/trace-context.js";
import { Facts } from "../ui/any-answer.jsx";
import { onForm, TextParam } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty, Failure, Loading } from "../ui/states.jsx";
import { Pager, Share, Table } from "../ui/table.jsx";
import { Attempts } from "./attempts.jsx";
import { SymbolCaches } from "./symbol-caches.jsx";

/**
 * @typedef {{module: string, weightPct?: number, frameCount: number, resolved: boolean, lookupStatus: string,
 *   filePath?: string, key?: string, failureReason?: string, suggestion?: string,
 *   tried?: import("./attempts.jsx").Attempt[]}} Module
 */
/**
 * @typedef {{currentSymbolPath: string, resolvedModuleCount: number, unresolvedModuleCount: number,
 *   suggestions: string[], modules: Module[], modulesOmitted: number}} Report
 */

const PAGE_ROWS = 20;

/** @param {{symbolPath?: string, onAdded: () => void}} props */
function AddSymbols({ symbolPath, onAdded }) {
  const { run, isRunning, error } = useAction();
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [outcomes, setOutcomes] = useState(/** @type {string[]} */ ([]));
  const { recommendations } = useTrace().symbolStatus;
  /** @param {Record<string, string>} fields */
  function addPlace({ place }) {
    const isServer = /^https?:/i.test(place.trim());
    const call = isServer
      ? { tool: "add_symbol_server", arguments: { url: place } }
      : { tool: "set_symbol_path", arguments: { path: place } };
    run(() => callTool(call).then(onAdded));
  }
  /** @param {{currentTarget: HTMLInputElement}} event */
  function addFiles({ currentTarget }) {
    const files = [...(currentTarget.files ?? [])];
    currentTarget.value = "";
    run(async () => {
      setOutcomes([]);
      for (const file of files) {
        const reply = await request(`/symbols/${encodeURIComponent(file.name)}`, { method: "PUT", body: file });
        /** @type {{files: {name: string}[], skipped: {name: string, reason: string}[]}} */
        const { files: stored, skipped } = await reply.json();
        const lines = [
          `${file.name}: ${plural(stored.length, "file")} stored.`,
          ...skipped.map(({ name, reason }) => `Skipped ${name}: ${reason}`),
        ];
        setOutcomes((earlier) => [...earlier, lines.join(" ")]);
      }
      onAdded();
    });
  }
  return (
    <>
      <form class="controls" onSubmit={onForm(addPlace)}>
        <label class="field long">
          <span>Also look in</span>
          <input
            name="place"
            required
            spellcheck={false}
            placeholder="a symbol server's address, a share or a folder"
          />
        </label>
        <button disabled={isRunning}>Add</button>
        {canWrite() && (
          <button type="button" disabled={isRunning} onClick={() => picker.current?.click()}>
            Upload PDBs or binaries
          </button>
        )}
        {recommendations
          .filter(({ serverUrl }) => !symbolPath?.includes(serverUrl))
          .map(({ serverUrl, reason }) => (
            <button
              type="button"
              disabled={isRunning}
              title={`${reason}. It will learn which modules this trace holds.`}
              onClick={() => addPlace({ place: serverUrl })}
            >
              Add {new URL(serverUrl).host}
            </button>
          ))}
        <input ref={picker} type="file" multiple hidden onChange={addFiles} />
      </form>
      {outcomes.map((text) => (
        <div class="notice" role="status">
          {text}
        </div>
      ))}
      {isRunning && <Loading label="Adding" />}
      <Failure error={error} />
    </>
  );
}

/** @param {{row: Module}} props */
function SymbolLog({ row }) {
  /** @type {[string, string | undefined][]} */
  const facts = [
    ["File", row.filePath],
    ["Symbol file", row.key],
    ["Fix", row.suggestion],
  ];
  return (
    <details>
      <summary class="clip">{row.failureReason ?? row.tried?.at(-1)?.place ?? "Details"}</summary>
      <div class="symbol-log">
        <Facts facts={facts.filter(([, value]) => value)} />
        <Attempts tried={row.tried} />
      </div>
    </details>
  );
}

/** @param {{report: Report}} props */
function Modules({ report }) {
  const { modules, suggestions } = report;
  return (
    <>
      <Facts
        facts={[
          ["With names", formatCount(report.resolvedModuleCount)],
          ["Without", formatCount(report.unresolvedModuleCount)],
          ["Your symbol path", <code>{report.currentSymbolPath}</code>],
        ]}
      />
      {suggestions.map((text) => (
        <div class="notice accent">{text}</div>
      ))}
      {modules.length ? (
        <Table
          label="Modules"
          rows={modules}
          columns={[
            { title: "Module", kind: "clipped", cell: (row) => row.module },
            { title: "On stacks", kind: "number", cell: (row) => <Share pct={row.weightPct ?? 0} /> },
            { title: "Frames", kind: "number", cell: (row) => formatCount(row.frameCount) },
            {
              title: "Status",
              kind: "tight",
              cell: (row) => <span class={`badge ${row.resolved ? "good" : "warn"}`}>{words(row.lookupStatus)}</span>,
            },
            { title: "Symbol log", kind: "wide", cell: (row) => <SymbolLog key={row.module} row={row} /> },
          ]}
        />
      ) : (
        <Empty title="No module is on a stack here">Widen the scope, or record with stacks.</Empty>
      )}
      <Pager shown={modules.length} omitted={report.modulesOmitted} size={PAGE_ROWS} />
    </>
  );
}

export function SymbolsView() {
  /** @type {import("../lib/hooks.js").ToolState<Report>} */
  const report = useTool(callFromAddress("diagnose_symbols", { top: PAGE_ROWS, missingKeysOnly: null }));
  const caches = useTool({ tool: "symbol_cache", arguments: { top: PAGE_ROWS } });
  // The report's own search fills the caches.
  useEffect(() => void (report.answer && caches.reload()), [report.answer]);
  return (
    <>
      <AddSymbols symbolPath={report.answer?.currentSymbolPath} onAdded={report.reload} />
      <Panel title="Modules" state={report} controls={<TextParam label="Name contains" name="module" />}>
        {(answer) => <Modules report={answer} />}
      </Panel>
      <SymbolCaches state={caches} onCleared={report.reload} />
    </>
  );
}
