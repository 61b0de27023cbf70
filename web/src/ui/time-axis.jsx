// Time across the page, shared by the timeline and the critical path.

/** @typedef {import("../lib/scope.js").Span} Span */

const TICKS = 10;

/**
 * Where a span lies within another, as a style.
 * @param {Span} span
 * @param {Span} range
 */
export function placeIn(span, range) {
  /** @param {number} us */
  const pctAt = (us) => Math.min(Math.max((us - range.startUs) / (range.endUs - range.startUs || 1), 0), 1) * 100;
  return { left: `${pctAt(span.startUs)}%`, width: `${pctAt(span.endUs) - pctAt(span.startUs)}%` };
}

/** @param {{range: Span}} props */
export function TimeAxis({ range }) {
  const rough = Math.max((range.endUs - range.startUs) / TICKS, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [scale, unit] = step >= 1e5 ? [1e6, "s"] : [1e3, "ms"];
  const first = Math.ceil(range.startUs / step);
  const ticks = Array.from({ length: TICKS + 1 }, (_, index) => (first + index) * step);
  return (
    <div class="time-axis" aria-hidden="true">
      {ticks
        .filter((us) => us < range.endUs - step / 3)
        .map((us) => (
          <span style={{ left: placeIn({ startUs: us, endUs: us }, range).left }}>
            {(us / scale).toLocaleString("en")} {unit}
          </span>
        ))}
    </div>
  );
}
