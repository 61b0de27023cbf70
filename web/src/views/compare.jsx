// This scope against a baseline: another trace, or another window of this one.
import { DifferentialGraph } from "../flame/differential.jsx";
import { treeDetail } from "../flame/flame-graph.jsx";
import { change, hrefWith, numberParam, param, without } from "../lib/address.js";
import { formatChange, formatWeight, words } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { PROCESS_KEYS, THREAD_KEYS, toWindow } from "../lib/scope.js";
import { useTraceEntry } from "../pages/notes.jsx";
import { TimeParam } from "../trace/scope-bar.jsx";
import { useTrace } from "../trace/trace-context.js";
import { AnyAnswer } from "../ui/any-answer.jsx";
import { CheckParam, SearchParam, Select, SelectParam } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty } from "../ui/states.jsx";
import { Pager, Table } from "../ui/table.jsx";
import { Warnings } from "../ui/warnings.jsx";
import { FunctionLink } from "./function-links.jsx";

/** @typedef {{baseline: number, current: number, delta: number, deltaPct?: number, isNoise: boolean}} Change */
/** @typedef {Change & {function: string, symbolsDiffer?: boolean}} Row */
/**
 * @typedef {{unit: string, total: Change, rows: Row[], rowsOmitted: number, verdict?: string, reasons?: string[],
 *   baselineTrace: {durationUs: number}, currentTrace: {durationUs: number}, regions?: object[],
 *   regionsOmitted?: number, gc?: object}} Answer
 */
/** @typedef {import("../lib/hooks.js").ToolState<Answer>} Comparison */

const PAGE_ROWS = 25;
const OWN_PROCESS = ["baselinePid", "baselineProcessName", "baselineTid"];
const OWN_WINDOW = ["baselineStartUs", "baselineEndUs"];

/** @type {Record<string, string>} */
const VERDICT_TONES = { pass: "good", regression: "bad" };

/**
 * The scope that compare_traces gave the baseline, as arguments for call_tree.
 * @param {import("../trace/trace-context.js").OpenTrace} trace
 * @param {unknown[]} warnings of the comparison
 */
function baselineScope({ path, processes }, warnings) {
  const scope = { path: param("baselinePath") ?? path };
  if (OWN_WINDOW.some(param)) {
    Object.assign(scope, toWindow({ startUs: numberParam("baselineStartUs"), endUs: numberParam("baselineEndUs") }));
  }
  const [pid, startUs] = [numberParam("pid"), numberParam("processStartUs")];
  const own = processes.find((process) => process.pid === pid && process.startUs === (startUs ?? process.startUs));
  if (OWN_PROCESS.some(param)) {
    Object.assign(scope, without([...PROCESS_KEYS, ...THREAD_KEYS]), {
      pid: numberParam("baselinePid"),
      processName: param("baselineProcessName"),
      tid: numberParam("baselineTid"),
    });
  } else if (own && scope.path !== path) {
    const isByName = warnings.some((warning) => String(warning).startsWith("baseline_matched_by_name"));
    Object.assign(scope, { processName: own.name, pid: isByName ? null : pid, processStartUs: null });
  }
  return scope;
}

/** @param {{comparison: Comparison, answer: NonNullable<Comparison["answer"]>}} props */
function Graph({ comparison, answer }) {
  const current = useTool(callFromAddress("call_tree", treeDetail()));
  const baseline = useTool(
    callFromAddress("call_tree", { ...treeDetail(), ...baselineScope(useTrace(), answer.warnings ?? []) }),
  );
  const isLoading = comparison.isLoading || current.isLoading || baseline.isLoading;
  const state = {
    ...current,
    answer: current.answer && baseline.answer && {},
    error: current.error ?? baseline.error,
    isLoading,
    reload: () => [current, baseline].forEach((side) => side.reload()),
  };
  const scale =
    param("perSecond") === "true" ? answer.currentTrace.durationUs / answer.baselineTrace.durationUs || 1 : 1;
  const controls = (
    <>
      <SearchParam label="Search frames" name="search" />
      <SelectParam
        label="Widths"
        name="widths"
        options={[
          ["current", "Current"],
          ["baseline", "Baseline"],
        ]}
      />
    </>
  );
  return (
    <Panel
      title="Differential"
      state={state}
      calls={[current.call ?? [], baseline.call ?? []].flat()}
      controls={controls}
    >
      {() => (
        <DifferentialGraph baseline={baseline.answer} current={current.answer} scale={scale} isSettled={!isLoading} />
      )}
    </Panel>
  );
}

/** @param {{answer: Answer}} props */
function Changes({ answer }) {
  const { unit, total, rows, verdict, reasons, regions, regionsOmitted, gc } = answer;
  const isRate = param("perSecond") === "true";
  /** @type {(value: number, format?: typeof formatWeight) => string} */
  const amount = (value, format = formatWeight) => format(value, unit) + (isRate ? "/s" : "");
  /** @param {Row} row */
  const tone = (row) => (row.isNoise || row.symbolsDiffer || !row.delta ? "muted" : row.delta > 0 ? "more" : "less");
  /** @param {Row} row */
  const percent = ({ delta, deltaPct }) =>
    deltaPct === undefined
      ? delta
        ? "new"
        : ""
      : `${deltaPct > 0 ? "+" : deltaPct < 0 ? "−" : ""}${Math.abs(deltaPct).toFixed(1)}%`;
  /** @param {Row} row */
  const caution = (row) => (row.symbolsDiffer ? "symbols differ" : row.isNoise && row.delta ? "noise" : undefined);
  const all = { ...total, function: "" };
  return (
    <>
      {verdict && (
        <div class={`notice ${VERDICT_TONES[verdict] ?? "warn"}`}>
          <strong>{words(verdict)}</strong>
          <span>{reasons?.join(" ")}</span>
        </div>
      )}
      <Table
        label="Changes"
        rows={[all, ...rows]}
        rowClass={(row) => (row === all ? "total" : undefined)}
        columns={[
          {
            title: "Now",
            kind: "number",
            cell: (row) => <span title={`The baseline has ${amount(row.baseline)}`}>{amount(row.current)}</span>,
          },
          {
            title: "Change",
            kind: "number",
            cell: (row) => <span class={tone(row)}>{amount(row.delta, formatChange)}</span>,
          },
          { title: "%", kind: "number", cell: (row) => <span class={tone(row)}>{caution(row) ?? percent(row)}</span> },
          {
            title: "Function",
            kind: "wide",
            cell: (row) => (row === all ? "Total" : <FunctionLink name={row.function} />),
          },
        ]}
      />
      <Pager shown={rows.length} omitted={answer.rowsOmitted} size={PAGE_ROWS} />
      {(regions?.length || gc) && (
        <AnyAnswer answer={{ regions: regions ?? [], regionsOmitted, ...(gc && { garbageCollection: gc }) }} />
      )}
    </>
  );
}

function Comparing() {
  /** @type {Comparison} */
  const comparison = useTool(callFromAddress("compare_traces", { top: PAGE_ROWS }));
  const controls = (
    <SelectParam
      label="Weight"
      name="weight"
      options={[
        ["exclusive", "Exclusive"],
        ["inclusive", "Inclusive"],
      ]}
    />
  );
  return (
    <>
      <Warnings warnings={comparison.answer?.warnings} />
      <div class={comparison.answer && "with-sidebar comparison"}>
        {comparison.answer && <Graph comparison={comparison} answer={comparison.answer} />}
        <Panel
          key="changes"
          title="Changes"
          state={{ ...comparison, answer: comparison.answer && { ...comparison.answer, warnings: [] } }}
          controls={controls}
        >
          {(answer) => <Changes answer={answer} />}
        </Panel>
      </div>
    </>
  );
}

export function CompareView() {
  const { path } = useTrace();
  /** @type {import("../pages/traces.jsx").TraceEntry[]} */
  const traces = useTool({ tool: "list_traces", arguments: { top: 200 } }).answer?.traces ?? [];
  const noted = useTraceEntry(path).answer?.baseline;
  const others = traces.filter((trace) => trace.path !== path);
  return (
    <>
      <div class="controls" role="group" aria-label="Baseline">
        <Select
          label="Baseline"
          value={param("baselinePath") ?? ""}
          options={[
            ["", "This trace"],
            ...others.map((trace) => /** @type {[string, string]} */ ([trace.path, trace.name])),
          ]}
          onChange={(baselinePath) => change({ baselinePath })}
        />
        <TimeParam
          label="Its start (ms)"
          name="baselineStartUs"
          placeholder={param("baselineEndUs") ? "0" : "the same"}
        />
        <TimeParam
          label="Its end (ms)"
          name="baselineEndUs"
          placeholder={param("baselineStartUs") ? "the end" : "the same"}
        />
        <CheckParam label="Per second" name="perSecond" />
      </div>
      {["baselinePath", ...OWN_WINDOW, ...OWN_PROCESS].some(param) ? (
        <Comparing />
      ) : (
        <section class="panel">
          <Empty title="Choose a baseline">
            Pick an earlier trace, or type another window of this one.{" "}
            {noted && <a href={hrefWith({ baselinePath: noted })}>Use the baseline in this trace's notes.</a>}
          </Empty>
        </section>
      )}
    </>
  );
}
