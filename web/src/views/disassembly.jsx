import { useEffect } from "preact/hooks";

import { hrefWith, param } from "../lib/address.js";
import { formatWeight } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { Panel } from "../ui/panel.jsx";
import { Empty } from "../ui/states.jsx";
import { Pager, Table } from "../ui/table.jsx";
import { FunctionField, WithFunction } from "./functions.jsx";
import { FunctionFacts, heatColumns } from "./heat.jsx";
import { fileName } from "./source.jsx";

/**
 * @typedef {import("./heat.jsx").Weighed & {address: string, bytes: string, instruction: string, line?: number,
 *   file?: string, inlinedFunction?: string, target?: string}} Instruction
 */
/**
 * @typedef {import("./heat.jsx").CodeAnswer & {machine: string, file?: string, containingFunction?: string,
 *   rows: Instruction[], rowsOmitted: number, hottest: (Instruction & {offset: number})[]}} Answer
 */

const PAGE_ROWS = 500;

/** @param {{answer: Answer}} props */
function Hottest({ answer: { hottest, unit, weightSuffix } }) {
  return (
    <p class="badges">
      <span class="muted">Hottest:</span>
      {hottest.map((row) => (
        <a
          class="badge accent"
          href={hrefWith({ address: row.address, offset: row.offset - (row.offset % PAGE_ROWS) || null })}
          title={row.instruction}
        >
          {row.address} · {formatWeight(row[`exclusive${weightSuffix}`] || row[`inclusive${weightSuffix}`], unit)}
        </a>
      ))}
    </p>
  );
}

/** @param {{answer: Answer}} props */
function Instructions({ answer }) {
  const { rows } = answer;
  const marked = param("address");
  useEffect(() => void document.querySelector("tr.chosen")?.scrollIntoView({ block: "center" }), [answer, marked]);
  if (!rows?.length) {
    return <Empty title="No instructions here">Clear the function's name to choose from those that have weight.</Empty>;
  }
  /** @param {Instruction} row */
  const origin = ({ line, file = answer.file, inlinedFunction }) =>
    [line && `${fileName(file) ?? ""}:${line}`, inlinedFunction && `inlined ${inlinedFunction}`]
      .filter(Boolean)
      .join(", ");
  return (
    <>
      <FunctionFacts
        answer={answer}
        more={[
          ["Machine", answer.machine],
          ["Inlined in", answer.containingFunction],
        ]}
      />
      {answer.hottest.length > 0 && <Hottest answer={answer} />}
      <Table
        label="Instructions"
        rows={rows}
        rowClass={(row) => (row.address === marked ? "chosen" : undefined)}
        columns={[
          ...heatColumns(answer),
          { title: "Address", kind: "tight code muted", cell: (row) => <span title={row.bytes}>{row.address}</span> },
          {
            title: "Instruction",
            kind: "wide code",
            cell: (row) => (
              <>
                {row.instruction} {row.target && <span class="muted">; {row.target}</span>}
              </>
            ),
          },
          { title: "Source", kind: "clipped muted", cell: (row) => origin(/** @type {Instruction} */ (row)) },
        ]}
      />
      <Pager shown={rows.length} omitted={answer.rowsOmitted} size={PAGE_ROWS} />
    </>
  );
}

function Disassembly() {
  /** @type {import("../lib/hooks.js").ToolState<Answer>} */
  const state = useTool(callFromAddress("disassemble", { top: PAGE_ROWS }));
  return (
    <Panel title="Disassembly" state={state} controls={<FunctionField />}>
      {(answer) => <Instructions answer={answer} />}
    </Panel>
  );
}

export const DisassemblyView = () => (
  <WithFunction view="disassembly">
    <Disassembly />
  </WithFunction>
);
