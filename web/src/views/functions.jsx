import { param } from "../lib/address.js";
import { formatWithUnit } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { TextParam } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty } from "../ui/states.jsx";
import { PAGE_ROWS, Pager, Share, Table, Weight } from "../ui/table.jsx";
import { FunctionLink, FunctionLinks } from "./function-links.jsx";

/** @typedef {{function: string} & Record<string, any>} Row The weights' names end in the answer's `weightSuffix`. */
/** @typedef {{unit: string, weightSuffix: string, rows: Row[], rowsOmitted: number} & Record<string, unknown>} Answer */

// The source view shares this parameter, and has a third order.
const sortedSide = () => (param("sortBy") === "inclusive" ? "inclusive" : "exclusive");

export const NoStacks = () => (
  <Empty title="No stacks here">Try another source, a wider window or another process.</Empty>
);

/**
 * @param {Answer} answer
 * @param {"exclusive" | "inclusive"} side
 * @param {string} title
 * @returns {import("../ui/table.jsx").Column<Row>[]}
 */
const weightColumns = ({ unit, weightSuffix }, side, title) => [
  {
    title,
    kind: "number",
    sort: {
      changes: { sortBy: side === "exclusive" ? null : side },
      isActive: sortedSide() === side,
    },
    cell: (row) => <Weight value={row[side + weightSuffix]} unit={unit} />,
  },
  { title: `${title} %`, kind: "number", cell: (row) => <Share pct={row[`${side}Pct`] ?? 0} /> },
];

/** @param {Answer} answer A source's first total is that of its weight. */
const totalOf = (answer) => Number(Object.entries(answer).find(([name]) => name.startsWith("total"))?.[1]);

/** @param {{title?: string, opens?: string}} props `opens` is the view that a name leads to */
export function FunctionsView({ title = "Top functions", opens }) {
  /** @type {import("../lib/hooks.js").ToolState<Answer>} */
  const state = useTool(callFromAddress("top_stacks", { top: PAGE_ROWS, sortBy: sortedSide() }));
  const total = state.answer && (
    <span class="muted">of {formatWithUnit(totalOf(state.answer), state.answer.unit)}</span>
  );
  return (
    <Panel title={title} state={state} controls={opens ? <FunctionField /> : total}>
      {(answer) => (
        <>
          {answer.rows.length ? (
            <Table
              label="Top functions"
              rows={answer.rows}
              columns={[
                ...weightColumns(answer, "exclusive", "Exclusive"),
                ...weightColumns(answer, "inclusive", "Inclusive"),
                { title: "Function", kind: "wide", cell: (row) => <FunctionLink name={row.function} view={opens} /> },
                {
                  title: "Code",
                  kind: "tight",
                  cell: (row) => <FunctionLinks name={row.function} views={["source", "disassembly"]} />,
                },
              ]}
            />
          ) : (
            <NoStacks />
          )}
          <Pager shown={answer.rows.length} omitted={answer.rowsOmitted} />
        </>
      )}
    </Panel>
  );
}

export const FunctionField = () => (
  <TextParam label="Function" name="function" placeholder="module!Name" class="long" />
);

/**
 * The function that an answer is about, as a fact, if that is not just what was typed.
 * @param {string} name
 * @returns {[string, string][]}
 */
export const resolvedName = (name) => (name === param("function") ? [] : [["Function", name]]);

/**
 * A view of one function offers the heaviest until one is chosen.
 * @param {{view: string, children: import("preact").ComponentChildren}} props
 */
export const WithFunction = ({ view, children }) =>
  param("function") ? children : <FunctionsView title="Choose a function" opens={view} />;
