// The frames themselves. One wide enough for a name is an element, so that the name stays text. The thousands of
// thinner ones are a single outline for each colour, which draws many times faster.
import { formatWithUnit, plural } from "../lib/format.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {(frame: import("./tree.js").Frame) => string} Paint the classes that colour it */

export const ROW_PIXELS = 19;
const LEAST_WIDTH_WITH_NAME = 0.025;
const LEAST_WIDTH_WITH_MODULE = 0.2;
// About one unit for each pixel.
const OUTLINE_WIDTH = 1200;

/** @param {Box} box */
export const placeOf = ({ row, left, width }) => ({
  top: `${row * ROW_PIXELS}px`,
  left: `${left * 100}%`,
  width: `${width * 100}%`,
});

/**
 * A narrow frame spends its room on the function.
 * @param {Box} box
 */
const shortName = ({ frame, width }) =>
  width < LEAST_WIDTH_WITH_MODULE ? frame.name.replace(/^[^!]*!(?!\?$|0x)/, "") : frame.name;

/** @param {Box} box */
function outlineOf({ row, left, width }) {
  const across = Math.max(width * OUTLINE_WIDTH - 1, 1).toFixed(1);
  return `M${(left * OUTLINE_WIDTH).toFixed(1)} ${row * ROW_PIXELS}h${across}v${ROW_PIXELS - 1}h-${across}z`;
}

/** @param {{rows: Box[][], unit: string, paint: Paint}} props */
export function Frames({ rows, unit, paint }) {
  const boxes = rows.flat();
  /** @type {Map<string, string>} */
  const outlines = new Map();
  for (const box of boxes.filter(({ width }) => width < LEAST_WIDTH_WITH_NAME)) {
    const colour = paint(box.frame);
    outlines.set(colour, (outlines.get(colour) ?? "") + outlineOf(box));
  }
  const skipped = (rows[1]?.[0].frame.depth ?? 1) - 1;
  return (
    <>
      <svg
        viewBox={`0 0 ${OUTLINE_WIDTH} ${rows.length * ROW_PIXELS}`}
        height={rows.length * ROW_PIXELS}
        preserveAspectRatio="none"
        aria-hidden="true"
      >
        {[...outlines].map(([colour, outline]) => (
          <path class={colour} d={outline} />
        ))}
      </svg>
      {boxes
        .filter(({ width }) => width >= LEAST_WIDTH_WITH_NAME)
        .map((box) => (
          <div
            role="treeitem"
            aria-level={box.frame.depth + 1}
            aria-label={`${box.frame.name}, ${formatWithUnit(box.frame.weight, unit)}`}
            class={paint(box.frame)}
            style={placeOf(box)}
          >
            {shortName(box) + (skipped && !box.row ? ` › ${plural(skipped, "more frame")}` : "")}
          </div>
        ))}
    </>
  );
}
