import { useEffect, useState } from "preact/hooks";

import { change, hrefWith, param } from "../lib/address.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { onForm } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty, Failure, Loading } from "../ui/states.jsx";
import { PAGE_ROWS, Pager, Table } from "../ui/table.jsx";

/** @typedef {{columns: string[], rows: (string | number | null)[][], rowsOmitted: number}} Answer */
/**
 * @typedef {{dialect: string, examples: {question: string, sql: string}[],
 *   tables: {name: string, description: string, hasRows: boolean, columns: {name: string}[]}[]}} Schema
 */

/** @param {{onRunAgain: () => void}} props */
function Editor({ onRunAgain }) {
  const sql = param("sql") ?? "";
  const [typed, setTyped] = useState(sql);
  useEffect(() => setTyped(sql), [sql]);
  const run = () => (typed.trim() === sql ? onRunAgain() : change({ sql: typed.trim() }));
  return (
    <form class="panel sql-editor" onSubmit={onForm(run)}>
      <textarea
        aria-label="SQL query"
        rows={4}
        spellcheck={false}
        placeholder="SELECT module, count(*) FROM samples GROUP BY 1 ORDER BY 2 DESC"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run()}
      />
      <div class="controls">
        <button class="primary">Run</button>
        <span class="muted">Ctrl+Enter runs it. The process and window above narrow every table.</span>
      </div>
    </form>
  );
}

/** @param {{answer: Answer}} props */
function Result({ answer: { columns, rows, rowsOmitted } }) {
  return (
    <>
      {rows.length ? (
        <Table
          label="Result"
          rows={rows}
          columns={columns.map((title, at) => ({
            title,
            kind: rows.some((row) => typeof row[at] === "number") ? "number" : "wrapped",
            cell: (row) => row[at] ?? <span class="muted">NULL</span>,
          }))}
        />
      ) : (
        <Empty title="No rows">The query ran, and nothing in this scope matches.</Empty>
      )}
      <Pager shown={rows.length} omitted={rowsOmitted} />
    </>
  );
}

/** @param {{schema: Schema}} props */
function Reference({ schema }) {
  return (
    <>
      <h2>Examples</h2>
      <ul class="plain">
        {schema.examples.map(({ question, sql }) => (
          <li>
            <a href={hrefWith({ sql })}>{question}</a>
          </li>
        ))}
      </ul>
      <h2>Tables</h2>
      {schema.tables.map(({ name, description, hasRows, columns }) => (
        <details>
          <summary>
            <code>{name}</code> {!hasRows && <span class="muted">empty</span>}
          </summary>
          <p class="muted">{description}</p>
          <p>
            <code>{columns.map((column) => column.name).join(", ")}</code>
          </p>
        </details>
      ))}
    </>
  );
}

export function SqlView() {
  /** @type {import("../lib/hooks.js").ToolState<Answer>} */
  const state = useTool(param("sql") ? callFromAddress("query_sql", { top: PAGE_ROWS }) : null);
  /** @type {import("../lib/hooks.js").ToolState<Schema>} */
  const schema = useTool(callFromAddress("query_sql", {}, []));
  return (
    <div class="with-sidebar">
      <div>
        <Editor onRunAgain={state.reload} />
        {state.call ? (
          <Panel title="Result" state={state}>
            {(answer) => <Result answer={answer} />}
          </Panel>
        ) : (
          <Empty title="Write a query, or start from an example">{schema.answer?.dialect}</Empty>
        )}
      </div>
      <aside class="panel" aria-label="Examples and tables" aria-busy={schema.isLoading}>
        <Failure error={schema.error} retry={schema.reload} />
        {schema.answer ? <Reference schema={schema.answer} /> : schema.isLoading && <Loading />}
      </aside>
    </div>
  );
}
