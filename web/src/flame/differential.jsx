// One side's flame graph, coloured by how each call path differs from the other side's.
import { useCallback, useMemo } from "preact/hooks";

import { param } from "../lib/address.js";
import { formatChange, formatWeight, formatWithUnit } from "../lib/format.js";
import { Empty } from "../ui/states.jsx";
import { FlameGraph } from "./flame-graph.jsx";
import { buildTree, weightIn } from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */
/** @typedef {import("./tree.js").TreeAnswer} TreeAnswer */
/** @typedef {{least: number, most: number}} Range */

// As in compare_traces.
const NOISE_DEVIATIONS = 3;
const SHADES = 4;

/**
 * The change that is certain, whatever the pruned branches held.
 * @param {Range} before
 * @param {Range} now
 * @param {number} scale of the baseline
 */
const certainChange = (before, now, scale) =>
  Math.max(now.least - before.most * scale, 0) + Math.min(now.most - before.least * scale, 0);

/** @param {{baseline: TreeAnswer, current: TreeAnswer, scale: number, isSettled: boolean}} props */
export function DifferentialGraph({ baseline, current, scale, isSettled }) {
  const { unit } = current;
  const showsBaseline = param("widths") === "baseline";
  const trees = useMemo(() => ({ before: buildTree(baseline), now: buildTree(current) }), [baseline, current]);

  /** @param {Frame} frame */
  function compare(frame) {
    const [before, now] = [weightIn(frame, trees.before), weightIn(frame, trees.now)];
    const delta = certainChange(before, now, scale);
    const isNoise =
      unit === "samples" && Math.abs(delta) < NOISE_DEVIATIONS * Math.sqrt(now.most + before.most * scale ** 2);
    return { before, now, delta, isNoise };
  }

  const paint = useCallback(
    (/** @type {Frame} */ frame) => {
      const { before, now, delta, isNoise } = compare(frame);
      const step = Math.ceil((SHADES * Math.abs(delta)) / Math.max(now.most, before.most * scale));
      return isNoise || !delta ? "" : `${delta > 0 ? "grew" : "shrank"} shade-${step}`;
    },
    [trees, scale],
  );

  /** @param {Frame} frame */
  function describe(frame) {
    const { before, now, delta, isNoise } = compare(frame);
    const isExact = before.least === before.most && now.least === now.most;
    /** @param {Range} range */
    const bound = (range) => (range.least === range.most ? "" : "at most ");
    return (
      <span>
        {bound(before)}
        {formatWeight(before.most * scale, unit)} → {bound(now)}
        {formatWithUnit(now.most, unit)}{" "}
        {(isExact || delta !== 0) && (
          <span class={isNoise || !delta ? "muted" : delta > 0 ? "more" : "less"}>
            ({formatChange(delta, unit)}
            {isExact ? "" : " or more"}
            {isNoise && delta ? ", within noise" : ""})
          </span>
        )}
      </span>
    );
  }

  const tree = showsBaseline ? trees.before : trees.now;
  if (!tree.root.weight) {
    return (
      <Empty title={`The ${showsBaseline ? "baseline" : "current side"} has no stacks here`}>
        Take the widths from the other side, or widen the scope.
      </Empty>
    );
  }
  return (
    <>
      <p class="legend">
        <span class="key more">More than the baseline</span>
        <span class="key less">Less</span>
        <span class="key">The same, or within noise</span>
        {scale !== 1 && (
          <span class="muted">The baseline is scaled by {scale.toPrecision(3)} to the current duration.</span>
        )}
      </p>
      <FlameGraph tree={tree} unit={unit} isSettled={isSettled} paint={paint} describe={describe} />
    </>
  );
}
