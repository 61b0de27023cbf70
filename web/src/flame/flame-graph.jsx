// A flame graph, roots on top. Frames are elements, not pixels, so names stay text and a screen reader can walk them.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { change, param } from "../lib/address.js";
import { formatPct, formatWithUnit, plural } from "../lib/format.js";
import { FunctionLinks } from "../views/function-links.jsx";
import { framesUnder, hashOf, matchedWeight } from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */
/** @typedef {Record<string, string | number>} Paint custom properties, which the style sheet turns into a colour */

const LEAST_SHARE = 0.001;
const LEAST_SHARE_WITH_NAME = 0.015;
const MOST_ANCESTORS = 4;

/** How much of a tree to ask for. A zoom needs the branches that were too thin to draw. */
export const treeDetail = () =>
  param("zoom") ? { maxNodes: 30000, minPct: null } : { maxNodes: 8000, minPct: LEAST_SHARE * 100 };

/** @type {(frame: Frame) => Paint} */
const paintByModule = ({ name }) => ({ "--hue": hashOf(name.split("!")[0]) % 360 });

/**
 * The way back out of a zoom: the root, and the nearest callers.
 * @param {Frame} zoomed
 */
function ancestorsOf(zoomed) {
  const chain = [];
  for (let frame = zoomed.parent; frame; frame = frame.parent) {
    chain.unshift(frame);
  }
  return chain.length > MOST_ANCESTORS ? [chain[0], ...chain.slice(1 - MOST_ANCESTORS)] : chain;
}

/**
 * @param {Frame} zoomed
 * @returns {Frame[][]}
 */
function layOut(zoomed) {
  const rows = ancestorsOf(zoomed).map((frame) => [frame]);
  const top = rows.length - zoomed.depth;
  framesUnder(zoomed, zoomed.weight * LEAST_SHARE).forEach((frame) => (rows[top + frame.depth] ??= []).push(frame));
  return rows;
}

/**
 * @param {Frame[][]} rows
 * @param {Frame} frame
 * @param {string} key
 * @returns {Frame | undefined}
 */
function neighbour(rows, frame, key) {
  const at = rows.findIndex((row) => row.includes(frame));
  const place = rows[at].indexOf(frame);
  /** @param {Frame[] | undefined} row */
  const overlapping = (row) =>
    row?.find((other) => other.start < frame.start + frame.weight && frame.start < other.start + other.weight);
  return {
    ArrowLeft: rows[at][place - 1],
    ArrowRight: rows[at][place + 1],
    ArrowUp: overlapping(rows[at - 1]),
    ArrowDown: overlapping(rows[at + 1]),
  }[key];
}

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
 * @param {(frame: Frame) => Paint} [props.paint]
 * @param {(frame: Frame) => import("preact").ComponentChildren} [props.describe]
 */
export function FlameGraph({ tree, unit, isSettled, paint = paintByModule, describe }) {
  const { root, frames } = tree;
  const [zoomId, search] = [param("zoom"), param("search")?.toLowerCase()];
  const zoomed = frames.get(zoomId ?? "") ?? root;
  const rows = useMemo(() => layOut(zoomed), [zoomed]);
  const [pointedId, setPointedId] = useState("");
  const [cursorId, setCursorId] = useState("");
  const graph = useRef(/** @type {HTMLDivElement | null} */ (null));
  const cursor = useMemo(() => rows.flat().find(({ id }) => id === cursorId) ?? zoomed, [rows, cursorId]);

  /** @param {Frame} frame */
  const isMatch = (frame) => search !== undefined && frame.parent !== null && frame.name.toLowerCase().includes(search);
  const matched = useMemo(() => search && matchedWeight(zoomed, isMatch), [zoomed, search]);

  const drawn = useMemo(() => {
    /** @type {(frame: Frame, row: number) => import("preact").VNode} */
    function draw(frame, row) {
      const isAbove = frame.depth < zoomed.depth;
      const share = isAbove ? 1 : frame.weight / zoomed.weight;
      const left = isAbove ? 0 : (frame.start - zoomed.start) / zoomed.weight;
      const skipped = row === 0 && isAbove ? rows[1][0].depth - 1 : 0;
      const classes = [isAbove || !frame.parent ? "is-above" : "", isMatch(frame) ? "is-match" : ""];
      return (
        <div
          key={frame.id}
          id={`frame-${frame.id}`}
          role="treeitem"
          aria-level={frame.depth + 1}
          aria-label={`${frame.name}, ${formatWithUnit(frame.weight, unit)}`}
          class={classes.join(" ")}
          style={{ "--row": row, left: `${left * 100}%`, width: `${share * 100}%`, ...paint(frame) }}
        >
          {share >= LEAST_SHARE_WITH_NAME && frame.name + (skipped ? ` › ${plural(skipped, "more frame")}` : "")}
        </div>
      );
    }
    return <>{rows.flatMap((row, index) => row.map((frame) => draw(frame, index)))}</>;
  }, [rows, search, paint]);

  // The cursor is marked by hand, since thousands of frames should not be compared for each key.
  useEffect(() => {
    const element = document.getElementById(`frame-${cursor.id}`);
    element?.setAttribute("aria-selected", "true");
    if (graph.current?.matches(":focus-visible")) {
      element?.scrollIntoView({ block: "nearest" });
    }
    return () => element?.removeAttribute("aria-selected");
  }, [cursor]);

  /** @param {Frame | undefined} frame */
  function zoomTo(frame) {
    if (frame) {
      setCursorId(frame.id);
      setPointedId("");
      change({ zoom: frame.parent ? frame.id : null });
      graph.current?.firstElementChild?.scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.key === "Enter" || event.key === "Escape") {
      zoomTo(event.key === "Enter" ? cursor : root);
    } else if (event.key.startsWith("Arrow") && !event.altKey && !event.metaKey) {
      event.preventDefault();
      setPointedId("");
      setCursorId((neighbour(rows, cursor, event.key) ?? cursor).id);
    }
  }

  /** @param {Event} event */
  const idOf = ({ target }) => /** @type {Element} */ (target).id.replace("frame-", "");
  const described = frames.get(pointedId) ?? cursor;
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
          <span class="badge match" role="status">
            Matches: {matched.isExact ? "" : "at least "}
            {formatPct((100 * matched.weight) / zoomed.weight)}
          </span>
        )}
        {cursor.parent && described === cursor ? (
          <FunctionLinks name={cursor.name} />
        ) : (
          <span class="muted clip">Click or press Enter to zoom</span>
        )}
        {zoomId && <button onClick={() => zoomTo(root)}>Reset zoom</button>}
      </div>
      <div
        ref={graph}
        class={`flame ${describe ? "is-differential" : ""} ${search ? "is-searching" : ""}`}
        style={{ "--rows": rows.length }}
        role="tree"
        aria-label="Frames"
        aria-activedescendant={`frame-${cursor.id}`}
        tabIndex={0}
        onClick={(event) => zoomTo(frames.get(idOf(event)))}
        onPointerMove={(event) => setPointedId(idOf(event))}
        onPointerLeave={() => setPointedId("")}
        onKeyDown={press}
      >
        {drawn}
      </div>
    </>
  );
}
