// A flame graph, roots on top, with its zoom, search and keys.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { change, param } from "../lib/address.js";
import { formatPct, formatWithUnit } from "../lib/format.js";
import { FunctionLinks } from "../views/function-links.jsx";
import { Frames, placeOf, ROW_PIXELS } from "./frames.jsx";
import { boxAt, layOut, LEAST_WIDTH, neighbour } from "./layout.js";
import { hashOf, matchedWeight } from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */
/** @typedef {import("./frames.jsx").Paint} Paint */

const HUES = 12;

/** How much of a tree to ask for. A zoom needs the branches that were too thin to draw. */
export const treeDetail = () =>
  param("zoom") ? { maxNodes: 30000, minPct: null } : { maxNodes: 8000, minPct: LEAST_WIDTH * 100 };

/** @type {Paint} */
const paintByModule = ({ name, parent }) => (parent ? `hue-${hashOf(name.split("!")[0]) % HUES}` : "");

/** @param {{frame: Frame, root: Frame, unit: string}} props */
function Weights({ frame, root, unit }) {
  return (
    <span>
      {formatWithUnit(frame.weight, unit)} ({formatPct((100 * frame.weight) / root.weight)}){" "}
      {frame.parent && <span class="muted">· {formatWithUnit(frame.selfWeight, unit)} with no further frame</span>}
    </span>
  );
}

/**
 * @param {object} props
 * @param {import("./tree.js").Tree} props.tree
 * @param {string} props.unit
 * @param {boolean} props.isSettled whether `tree` is the one for the address
 * @param {Paint} [props.paint]
 * @param {(frame: Frame) => import("preact").ComponentChildren} [props.describe]
 */
export function FlameGraph({ tree, unit, isSettled, paint = paintByModule, describe }) {
  const { root, frames } = tree;
  const [zoomId, search] = [param("zoom"), param("search")?.toLowerCase()];
  const zoomed = frames.get(zoomId ?? "") ?? root;
  const rows = useMemo(() => layOut(zoomed), [zoomed]);
  const boxes = useMemo(() => new Map(rows.flat().map((box) => [box.frame.id, box])), [rows]);
  const [pointedId, setPointedId] = useState("");
  const [cursorId, setCursorId] = useState("");
  const pointed = boxes.get(pointedId);
  const cursor = boxes.get(cursorId) ?? boxes.get(zoomed.id) ?? rows[0][0];
  const graph = useRef(/** @type {HTMLDivElement | null} */ (null));

  /** @param {Frame} frame */
  const isMatch = (frame) => search !== undefined && frame.parent !== null && frame.name.toLowerCase().includes(search);
  const matched = useMemo(() => search && matchedWeight(zoomed, isMatch), [zoomed, search]);
  const drawn = useMemo(() => {
    /** @type {Paint} */
    const classesOf = (frame) =>
      isMatch(frame) ? "is-match" : `${paint(frame)} ${search || frame.depth < zoomed.depth ? "is-faded" : ""}`;
    return <Frames rows={rows} unit={unit} paint={classesOf} />;
  }, [rows, search, paint]);

  useEffect(() => {
    if (cursorId && graph.current?.matches(":focus-visible")) {
      graph.current.querySelector(".cursor")?.scrollIntoView({ block: "nearest" });
    }
  }, [cursorId]);

  /** @param {Frame | undefined} frame */
  function zoomTo(frame) {
    if (frame) {
      setCursorId(frame.id);
      setPointedId("");
      change({ zoom: frame.parent ? frame.id : null });
      graph.current?.querySelector("div")?.scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.key === "Enter" || event.key === "Escape") {
      zoomTo(event.key === "Enter" ? cursor.frame : root);
    } else if (event.key.startsWith("Arrow") && !event.altKey && !event.metaKey) {
      event.preventDefault();
      setPointedId("");
      setCursorId((neighbour(rows, cursor, event.key) ?? cursor).frame.id);
    }
  }

  /** @param {MouseEvent} event */
  function frameUnder({ currentTarget, clientX, clientY }) {
    const { left, top, width } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
    return boxAt(rows, (clientX - left) / width, Math.floor((clientY - top) / ROW_PIXELS))?.frame;
  }

  const described = (pointed ?? cursor).frame;
  return (
    <>
      {isSettled && zoomId && zoomed === root && (
        <div class="notice">The zoomed frame is not in this scope, so the whole graph is shown.</div>
      )}
      <div class="flame-details">
        <strong class="clip" title={described.name}>
          {described.name}
        </strong>
        {describe ? describe(described) : <Weights frame={described} root={root} unit={unit} />}
        <span class="spacer" />
        {matched && (
          <span class="badge is-match" role="status">
            Matches: {matched.isExact ? "" : "at least "}
            {formatPct((100 * matched.weight) / zoomed.weight)}
          </span>
        )}
        {described.parent && described === cursor.frame ? (
          <FunctionLinks name={described.name} />
        ) : (
          <span class="muted clip">Click or press Enter to zoom</span>
        )}
        {zoomId && <button onClick={() => zoomTo(root)}>Reset zoom</button>}
      </div>
      <div
        ref={graph}
        class={`flame ${pointed ? "is-pointed" : ""}`}
        role="tree"
        aria-label="Frames"
        aria-activedescendant={`frame-${cursor.frame.id}`}
        tabIndex={0}
        onClick={(event) => zoomTo(frameUnder(event))}
        onPointerMove={(event) => setPointedId(frameUnder(event)?.id ?? "")}
        onPointerLeave={() => setPointedId("")}
        onKeyDown={press}
      >
        {drawn}
        <span
          id={`frame-${cursor.frame.id}`}
          class="cursor"
          role="treeitem"
          aria-selected="true"
          aria-level={cursor.frame.depth + 1}
          aria-label={`Chosen: ${cursor.frame.name}, ${formatWithUnit(cursor.frame.weight, unit)}`}
          style={placeOf(cursor)}
        />
        {pointed && <span class="pointer" style={placeOf(pointed)} />}
      </div>
    </>
  );
}
