// The scope's activity over time, one lane for each source.
import { useMemo, useState } from "preact/hooks";

import { change, numberParam, param } from "../lib/address.js";
import { formatUs, formatWeight, formatWithUnit } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { PROCESS_KEYS, THREAD_KEYS, toWindow, WINDOW_KEYS } from "../lib/scope.js";
import { CallActions } from "../ui/call-actions.jsx";
import { Failure, Loading } from "../ui/states.jsx";
import { TimeAxis } from "../ui/time-axis.jsx";
import { ScopeBar } from "./scope-bar.jsx";
import { currentSource, sourceKeys, sourceNamed } from "./sources.js";
import { useTrace } from "./trace-context.js";
import { WindowPicker } from "./window-picker.jsx";

/** @typedef {import("../lib/scope.js").Span} Span */
/** @typedef {{source: string, unit: string, total: number, buckets: number[]}} Series */
/** @typedef {{startUs: number, bucketWidthUs: number, series: Series[]}} Answer */

const BUCKETS = 400;
const FEWEST_BUCKETS = 50;
const WHO = [...PROCESS_KEYS, ...THREAD_KEYS];

/**
 * The time that is drawn: `timeline=START-END`, or else the whole trace.
 * @returns {Span | undefined}
 */
function zoomedRange() {
  const [startUs, endUs] = (param("timeline") ?? "").split("-").map(Number);
  return startUs < endUs ? { startUs, endUs } : undefined;
}

/**
 * Buckets hold a whole number of sampling intervals, or a steady load would look striped.
 * @param {Span} range
 * @param {number} [intervalUs]
 */
function bucketsFor({ startUs, endUs }, intervalUs = 0) {
  const intervals = (endUs - startUs) / Math.round(intervalUs);
  return Number.isFinite(intervals) && intervals >= FEWEST_BUCKETS
    ? { bucketUs: Math.ceil(intervals / BUCKETS) * Math.round(intervalUs) }
    : { buckets: BUCKETS };
}

/** @returns {Span | undefined} */
function useSelectedWindow() {
  const { durationUs } = useTrace().trace;
  // Only the server knows which zone a time of day is in.
  const isWallClock = param("startTime") || param("endTime");
  const { answer } = useTool(isWallClock ? callFromAddress("timeline", { buckets: 1 }, WINDOW_KEYS) : null);
  if (isWallClock) {
    return answer && { startUs: answer.startUs, endUs: answer.startUs + answer.bucketWidthUs };
  }
  const span = { startUs: numberParam("startUs") ?? 0, endUs: numberParam("endUs") ?? durationUs };
  return WINDOW_KEYS.some(param) && span.startUs < span.endUs ? span : undefined;
}

/** @param {{series: Series, answer: Answer, range: Span, hoverUs?: number}} props */
function Lane({ series, answer, range, hoverUs }) {
  const { buckets, unit, total, source } = series;
  const outline = useMemo(() => {
    const peak = Math.max(...buckets, 1);
    // Whatever happened at all stays visible beside a high peak.
    const heights = buckets.map((weight) => (weight ? Math.max(weight / peak, 0.05) : 0));
    return `M0 1${heights.map((height) => `V${(1 - height).toFixed(3)}h1`).join("")}V1z`;
  }, [buckets]);
  /** @param {number} us */
  const bucketAt = (us) => (us - answer.startUs) / answer.bucketWidthUs;
  const [left, right] = [bucketAt(range.startUs), bucketAt(range.endUs)];
  const { label } = sourceNamed(source);
  return (
    <div class={`lane source-${source}`}>
      <span class="lane-name" title={`${formatWithUnit(total, unit)} in all`}>
        <span class="clip">{label}</span>
        <span class="muted">
          {formatWeight(hoverUs === undefined ? total : (buckets[Math.floor(bucketAt(hoverUs))] ?? 0), unit)}
        </span>
      </span>
      <svg
        viewBox={`${left} 0 ${right - left} 1`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${label} over time`}
      >
        <path d={outline} />
      </svg>
    </div>
  );
}

/** @param {{answers: Answer[], range: Span, selected?: Span}} props */
function Lanes({ answers, range, selected }) {
  const [hoverUs, setHoverUs] = useState(/** @type {number | undefined} */ (undefined));
  const whole = selected ? `Totals of all ${formatUs(range.endUs - range.startUs)}` : "Drag to set a window";
  const lanes = answers.flatMap((answer) =>
    answer.series
      .filter(({ total, source }) => total > 0 || source === currentSource())
      .map((series) => <Lane key={series.source} series={series} answer={answer} range={range} hoverUs={hoverUs} />),
  );
  return (
    <div class="lanes answer">
      {lanes.length ? (
        lanes
      ) : (
        <div class="lane">
          <span />
          <span class="muted">No CPU, I/O or GC activity was recorded here. Dragging still sets the window.</span>
        </div>
      )}
      <div class="lane axis">
        <span class="lane-name muted">
          {hoverUs === undefined ? whole : `${formatUs(answers[0].bucketWidthUs)} at ${formatUs(hoverUs)}`}
        </span>
        <TimeAxis range={range} />
      </div>
      <WindowPicker range={range} selected={selected} onHover={setHoverUs} />
    </div>
  );
}

/** @param {{intervals: (Span & {source: string, kind: string})[]}} props */
function UnusualSelect({ intervals }) {
  return (
    <select
      aria-label="Unusual intervals"
      class="unusual"
      value=""
      onChange={(event) => change(toWindow(intervals[Number(event.currentTarget.value)]))}
    >
      <option value="" disabled>
        Unusual
      </option>
      {intervals.map(({ source, kind, startUs, endUs }, index) => (
        <option value={index}>
          {sourceNamed(source).label} {kind}, {formatUs(startUs)} to {formatUs(endUs)}
        </option>
      ))}
    </select>
  );
}

export function Timeline() {
  const { trace, sampleIntervalUs } = useTrace();
  const zoomed = zoomedRange();
  const selected = useSelectedWindow();
  const range = zoomed ?? { startUs: 0, endUs: Math.max(trace.durationUs, 1) };
  const fixed = { ...zoomed, ...bucketsFor(range, sampleIntervalUs) };
  const usual = useTool(callFromAddress("timeline", fixed, [...WHO, "sources"]));
  const isShown = usual.answer?.series.some((/** @type {Series} */ { source }) => source === currentSource()) ?? true;
  // The view itself says why, if its source cannot be drawn.
  const chosen = useTool(
    isShown || !param("source")
      ? null
      : callFromAddress("timeline", { ...fixed, sources: [currentSource()] }, [...WHO, ...sourceKeys()]),
  );
  const selectedRange = selected && `${selected.startUs}-${selected.endUs}`;
  return (
    <section class="panel timeline" aria-label="Timeline" aria-busy={usual.isLoading || chosen.isLoading}>
      <ScopeBar>
        {selectedRange && selectedRange !== param("timeline") && (
          <button onClick={() => change({ timeline: selectedRange })}>Zoom in</button>
        )}
        {zoomed && <button onClick={() => change({ timeline: null })}>Zoom out</button>}
        <span class="spacer" />
        {usual.answer?.unusual.length > 0 && <UnusualSelect intervals={usual.answer.unusual} />}
        {usual.call && <CallActions calls={[usual.call]} isReady={!usual.isLoading && !usual.error} />}
      </ScopeBar>
      <Failure error={usual.error} retry={usual.reload} />
      {usual.answer ? (
        <Lanes answers={[usual.answer, chosen.answer].filter(Boolean)} range={range} selected={selected} />
      ) : (
        usual.isLoading && <Loading progress={usual.progress} />
      )}
    </section>
  );
}
