// The surface over the timeline on which a drag, or the keys, set the window.
import { useState } from "preact/hooks";

import { change } from "../lib/address.js";
import { formatInstant, formatUs } from "../lib/format.js";
import { toWindow } from "../lib/scope.js";
import { placeIn } from "../ui/time-axis.jsx";

/** @typedef {import("../lib/scope.js").Span} Span */

const CLICK_PIXELS = 3;

/** How a key moves the window's start and end, in lengths of the window. @type {Record<string, [number, number]>} */
const KEY_MOVES = {
  ArrowLeft: [-0.5, -0.5],
  ArrowRight: [0.5, 0.5],
  "+": [0.25, -0.25],
  "=": [0.25, -0.25],
  "-": [-0.5, 0.5],
};

/** @type {(a: number, b: number) => Span} */
const between = (a, b) => ({ startUs: Math.min(a, b), endUs: Math.max(a, b) });

/** @param {{range: Span, selected?: Span, onHover: (us?: number) => void}} props */
export function WindowPicker({ range, selected, onHover }) {
  const [drag, setDrag] = useState(/** @type {{x: number, fromUs: number, toUs: number} | null} */ (null));

  /** @param {PointerEvent} event */
  function usAt({ currentTarget, clientX }) {
    const { left, width } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
    return Math.round(
      range.startUs + Math.min(Math.max((clientX - left) / width, 0), 1) * (range.endUs - range.startUs),
    );
  }

  /** @param {PointerEvent} event */
  function begin(event) {
    if (event.button === 0) {
      /** @type {Element} */ (event.currentTarget).setPointerCapture(event.pointerId);
      setDrag({ x: event.clientX, fromUs: usAt(event), toUs: usAt(event) });
    }
  }

  /** @param {PointerEvent} event */
  function move(event) {
    onHover(usAt(event));
    setDrag(drag && { ...drag, toUs: usAt(event) });
  }

  /** @param {PointerEvent} event */
  function end(event) {
    if (drag && Math.abs(event.clientX - drag.x) > CLICK_PIXELS && drag.fromUs !== usAt(event)) {
      change(toWindow(between(drag.fromUs, usAt(event))));
    }
    setDrag(null);
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    const moves = KEY_MOVES[event.key];
    if (event.key === "Escape") {
      change(toWindow());
    } else if (moves && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      const { startUs, endUs } = selected ?? range;
      const length = Math.min(
        Math.max(Math.round((endUs - startUs) * (1 + moves[1] - moves[0])), 1),
        range.endUs - range.startUs,
      );
      const start = Math.min(
        Math.max(Math.round(startUs + (endUs - startUs) * moves[0]), range.startUs),
        range.endUs - length,
      );
      change(toWindow({ startUs: start, endUs: start + length }), { replace: event.repeat });
    }
  }

  const shown = drag && drag.fromUs !== drag.toUs ? between(drag.fromUs, drag.toUs) : selected;
  return (
    <div
      class="window-picker"
      role="application"
      aria-label="Time window. Drag to set it. Plus narrows it, minus widens it, the arrows move it, Escape clears it."
      tabIndex={0}
      onPointerDown={begin}
      onPointerMove={move}
      onPointerUp={end}
      onPointerCancel={() => setDrag(null)}
      onPointerLeave={() => onHover()}
      onKeyDown={press}
    >
      {shown && (
        <div
          class="selection"
          style={placeIn(shown, range)}
          title={`${formatInstant(shown.startUs)} to ${formatInstant(shown.endUs)} ms`}
        >
          <span aria-live="polite">{formatUs(shown.endUs - shown.startUs)}</span>
        </div>
      )}
    </div>
  );
}
