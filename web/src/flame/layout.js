// Where each frame of a zoomed tree goes.
import { framesUnder } from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */
/** @typedef {{frame: Frame, row: number, left: number, width: number}} Box `left` and `width` are shares of the graph */

export const LEAST_WIDTH = 0.001;
const MOST_ANCESTORS = 4;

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
 * @returns {Box[][]} by row, each from left to right
 */
export function layOut(zoomed) {
  const rows = ancestorsOf(zoomed).map((frame, row) => [{ frame, row, left: 0, width: 1 }]);
  const top = rows.length - zoomed.depth;
  for (const frame of framesUnder(zoomed, zoomed.weight * LEAST_WIDTH)) {
    const row = top + frame.depth;
    const box = { frame, row, left: (frame.start - zoomed.start) / zoomed.weight, width: frame.weight / zoomed.weight };
    (rows[row] ??= []).push(box);
  }
  return rows;
}

/**
 * @param {Box[][]} rows
 * @param {number} x a share of the graph's width
 * @param {number} row
 */
export const boxAt = (rows, x, row) => rows[row]?.find(({ left, width }) => left <= x && x < left + width);

/**
 * @param {Box[][]} rows
 * @param {Box} box
 * @param {string} key an arrow
 * @returns {Box | undefined}
 */
export function neighbour(rows, box, key) {
  const place = rows[box.row].indexOf(box);
  // The heaviest child starts where its parent does.
  const x = box.left + LEAST_WIDTH / 2;
  return {
    ArrowLeft: rows[box.row][place - 1],
    ArrowRight: rows[box.row][place + 1],
    ArrowUp: boxAt(rows, x, box.row - 1),
    ArrowDown: boxAt(rows, x, box.row + 1),
  }[key];
}
