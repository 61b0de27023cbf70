import { formatPct, formatWithUnit } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { sourceNamed, currentSource } from "../trace/sources.js";
import { Facts } from "../ui/any-answer.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty } from "../ui/states.jsx";
import { PAGE_ROWS, Pager, Share, Table, Weight } from "../ui/table.jsx";
import { FunctionLink } from "./function-links.jsx";
import { FunctionField, resolvedName, WithFunction } from "./functions.jsx";

/** @typedef {{function: string, inclusiveMetric: number}} Neighbour */
/**
 * @typedef {{unit: string, focusFunction: string, focusExclusiveMetric: number, focusInclusiveMetric: number,
 *   focusExclusivePct: number, focusInclusivePct: number, callers: Neighbour[], callees: Neighbour[],
 *   callersOmitted: number, calleesOmitted: number}} Answer
 */

/** @param {{title: string, rows: Neighbour[], answer: Answer}} props */
function Neighbours({ title, rows, answer }) {
  return (
    <Table
      label={title}
      rows={rows}
      columns={[
        {
          title: sourceNamed(currentSource()).label,
          kind: "number",
          cell: (row) => <Weight value={row.inclusiveMetric} unit={answer.unit} />,
        },
        {
          title: "Of its total",
          kind: "number",
          cell: (row) => <Share pct={(100 * row.inclusiveMetric) / answer.focusInclusiveMetric} />,
        },
        { title, kind: "wide", cell: (row) => <FunctionLink name={row.function} /> },
      ]}
    />
  );
}

/** @param {{answer: Answer}} props */
function Neighbourhood({ answer }) {
  const { unit, callers, callees } = answer;
  if (!answer.focusInclusiveMetric) {
    return <Empty title="This function is on no stack here">Clear its name to choose from those that are.</Empty>;
  }
  return (
    <>
      <Facts
        facts={[
          ...resolvedName(answer.focusFunction),
          [
            "Inclusive",
            `${formatWithUnit(answer.focusInclusiveMetric, unit)} (${formatPct(answer.focusInclusivePct)})`,
          ],
          [
            "Exclusive",
            `${formatWithUnit(answer.focusExclusiveMetric, unit)} (${formatPct(answer.focusExclusivePct)})`,
          ],
        ]}
      />
      <div class="side-by-side">
        <Neighbours title="Called by" rows={callers} answer={answer} />
        <Neighbours title="Calls" rows={callees} answer={answer} />
      </div>
      <Pager
        shown={Math.max(callers.length, callees.length)}
        omitted={Math.max(answer.callersOmitted, answer.calleesOmitted)}
      />
    </>
  );
}

function Callers() {
  /** @type {import("../lib/hooks.js").ToolState<Answer>} */
  const state = useTool(callFromAddress("caller_callee", { top: PAGE_ROWS }));
  return (
    <Panel title="Callers and callees" state={state} controls={<FunctionField />}>
      {(answer) => <Neighbourhood answer={answer} />}
    </Panel>
  );
}

export const CallersView = () => (
  <WithFunction view="callers">
    <Callers />
  </WithFunction>
);
