import { param } from "../lib/address.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { SelectParam } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty } from "../ui/states.jsx";
import { Pager, Table } from "../ui/table.jsx";
import { Attempts } from "./attempts.jsx";
import { FunctionField, WithFunction } from "./functions.jsx";
import { FunctionFacts, heatColumns } from "./heat.jsx";

/** @typedef {{file: string, status: string, suggestion?: string, tried: import("./attempts.jsx").Attempt[]}} SourceFile */
/** @typedef {{file?: string, line?: number, text?: string}} Line */
/** @typedef {import("./heat.jsx").CodeAnswer & {rows: Line[], rowsOmitted: number, files: SourceFile[]}} Answer */

const PAGE_ROWS = 500;

/** @param {string | undefined} path */
export const fileName = (path) => path?.split(/[\\/]/).at(-1);

/** @param {{file: SourceFile}} props */
function FileStatus({ file: { file, status, suggestion, tried } }) {
  if (suggestion) {
    return (
      <details class="notice warn">
        <summary>
          The text of <code>{file}</code> is not available. {suggestion}
        </summary>
        <Attempts tried={tried} />
      </details>
    );
  }
  return (
    <p class="muted">
      <code>{file}</code>{" "}
      {status === "verified" ? "matches the build's checksum." : "could not be checked against the build."}
    </p>
  );
}

/** @param {{answer: Answer}} props */
function Lines({ answer }) {
  const { rows, files } = answer;
  if (!rows.length) {
    return <Empty title="This function has no weight here">Clear its name to choose from those that do.</Empty>;
  }
  return (
    <>
      <FunctionFacts answer={answer} />
      <Table
        label="Source lines"
        rows={rows}
        columns={[
          ...heatColumns(answer),
          { title: "File", kind: "tight muted", cell: (row) => <span title={row.file}>{fileName(row.file)}</span> },
          { title: "Line", kind: "number muted", cell: (row) => row.line },
          {
            title: "Text",
            kind: "wide code",
            cell: (row) =>
              row.line ? <span title={row.text}>{row.text}</span> : <span class="muted">No line is known</span>,
          },
        ]}
      />
      <Pager shown={rows.length} omitted={answer.rowsOmitted} size={PAGE_ROWS} />
      {files.map((file) => (
        <FileStatus file={file} />
      ))}
    </>
  );
}

function Source() {
  /** @type {import("../lib/hooks.js").ToolState<Answer>} */
  const state = useTool(callFromAddress("source_lines", { top: PAGE_ROWS, sortBy: param("sortBy") ?? "line" }));
  const controls = (
    <>
      <FunctionField />
      <SelectParam
        label="Order"
        name="sortBy"
        options={[
          ["line", "By line"],
          ["exclusive", "Exclusive"],
          ["inclusive", "Inclusive"],
        ]}
      />
    </>
  );
  return (
    <Panel title="Source lines" state={state} controls={controls}>
      {(answer) => <Lines answer={answer} />}
    </Panel>
  );
}

export const SourceView = () => (
  <WithFunction view="source">
    <Source />
  </WithFunction>
);
