// The flame graph's arithmetic, on trees small enough to work out by hand.
import assert from "node:assert/strict";
import { test } from "node:test";

import { boxAt, layOut, neighbour } from "../../web/src/flame/layout.js";
import { buildTree, matchedWeight, weightIn } from "../../web/src/flame/tree.js";

// Rows are [depth, function, weight, omittedWeight].
const treeOf = (treeWeight, ...rows) =>
  buildTree({
    treeWeight,
    omittedWeight: 0,
    nodes: rows.map(([depth, name, weight, omittedWeight]) => ({ depth, function: name, weight, omittedWeight })),
  });

const now = treeOf(
  10,
  [0, "main", 10],
  [1, "parse", 6],
  [2, "parse", 4],
  [3, "read", 1],
  [1, "draw", 3],
  [2, "read", 2],
);
const frames = [...now.frames.values()];

test("a frame starts where its left sibling ends, and one name on two paths is two frames", () => {
  assert.deepEqual(
    frames.map(({ start }) => start),
    [0, 0, 0, 0, 0, 6, 6],
  );
  assert.equal(now.frames.size, 7);
});

test("a zoomed frame fills the width, and a point or an arrow finds its frame", () => {
  const rows = layOut(frames[5]);
  assert.deepEqual(
    rows.map(([{ frame, left, width }]) => [frame.name, left, width]),
    [
      ["All", 0, 1],
      ["main", 0, 1],
      ["draw", 0, 1],
      ["read", 0, 2 / 3],
    ],
  );
  const whole = layOut(now.root);
  assert.deepEqual(
    [0.3, 0.5, 0.7].map((x) => boxAt(whole, x, 3)?.frame),
    [frames[3], undefined, frames[6]],
  );
  const moves = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"].map(
    (key) => neighbour(whole, whole[2][1], key)?.frame,
  );
  assert.deepEqual(moves, [frames[1], frames[6], frames[2], undefined]);
});

test("a search counts recursion once, and is a lower bound where branches were pruned", () => {
  const named = (name) => (frame) => frame.name === name;
  assert.deepEqual(matchedWeight(now.root, named("parse")), { weight: 6, isExact: true });
  assert.deepEqual(matchedWeight(now.root, named("read")), { weight: 3, isExact: true });
  const pruned = treeOf(10, [0, "main", 10, 2], [1, "read", 5]);
  assert.deepEqual(matchedWeight(pruned.root, named("read")), { weight: 5, isExact: false });
});

test("a path that the other side pruned is not taken for new", () => {
  const before = treeOf(9, [0, "main", 9], [1, "draw", 5], [1, "parse", 4, 3]);
  assert.deepEqual(
    frames.map((frame) => Object.values(weightIn(frame, before))),
    [
      [9, 9],
      [9, 9],
      [4, 4],
      [0, 3],
      [0, 3],
      [5, 5],
      [0, 0],
    ],
  );
});
