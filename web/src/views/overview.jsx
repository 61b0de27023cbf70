import { hrefWith, numberParam, param } from "../lib/address.js";
import { formatCount, formatUs } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { toProcess, WINDOW_KEYS } from "../lib/scope.js";
import { viewHref } from "../trace/view-links.js";
import { SearchParam } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty } from "../ui/states.jsx";
import { PAGE_ROWS, Pager, Table } from "../ui/table.jsx";
import { Findings } from "./findings.jsx";
import { Health } from "./health.jsx";

/** @typedef {import("../trace/trace-context.js").Process} Process */

/** @param {Process} process */
const isChosen = ({ pid, startUs }) =>
  pid === numberParam("pid") && startUs === (numberParam("processStartUs") ?? startUs);

/** @param {string} order */
const sortedBy = (order) => ({
  changes: { orderBy: order === "cpu" ? null : order },
  isActive: (param("orderBy") ?? "cpu") === order,
});

function Processes() {
  // The chosen process does not narrow the list, since this is where it is chosen.
  const call = callFromAddress("list_processes", { top: PAGE_ROWS, includeSystem: true }, [
    ...WINDOW_KEYS,
    "nameContains",
    "orderBy",
    "offset",
  ]);
  /** @type {import("../lib/hooks.js").ToolState<{rows: Process[], rowsOmitted: number}>} */
  const state = useTool(call);
  /** @type {import("../ui/table.jsx").Column<Process>[]} */
  const columns = [
    {
      title: "Process",
      kind: "clipped",
      cell: (row) => <a href={hrefWith(toProcess(isChosen(row) ? undefined : row))}>{row.name}</a>,
    },
    { title: "Pid", kind: "number", cell: (row) => row.pid },
    { title: "Samples", kind: "number", sort: sortedBy("cpu"), cell: (row) => formatCount(row.samples) },
    { title: "CPU time", kind: "number", cell: (row) => formatUs(row.cpuUs) },
    {
      title: "Started",
      kind: "number",
      cell: (row) => (row.startUs > 0 ? formatUs(row.startUs) : <span class="muted">before</span>),
    },
    { title: "Alive for", kind: "number", sort: sortedBy("wall"), cell: (row) => formatUs(row.wallUs) },
    {
      title: "Command line",
      kind: "wide",
      cell: (row) => (
        <span class="muted" title={row.commandLine}>
          {row.commandLine}
        </span>
      ),
    },
    {
      title: "Stacks",
      kind: "tight",
      cell: (row) => row.samples > 0 && <a href={viewHref("flame", toProcess(row))}>Flame graph</a>,
    },
  ];
  return (
    <Panel title="Processes" state={state} controls={<SearchParam label="Search processes" name="nameContains" />}>
      {({ rows, rowsOmitted }) => (
        <>
          {rows.length ? (
            <Table
              label="Processes"
              columns={columns}
              rows={rows}
              rowClass={(row) => (isChosen(row) ? "chosen" : undefined)}
            />
          ) : (
            <Empty title="No process here">Clear the search, or widen the window.</Empty>
          )}
          <Pager shown={rows.length} omitted={rowsOmitted} />
        </>
      )}
    </Panel>
  );
}

export const OverviewView = () => (
  <>
    <Health />
    <Findings />
    <Processes />
  </>
);
