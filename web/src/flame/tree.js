// The answer of call_tree as a tree, and what a flame graph asks of it.

/**
 * @typedef {object} TreeAnswer
 * @property {string} unit
 * @property {number} totalWeight
 * @property {number} treeWeight
 * @property {number} omittedWeight
 * @property {number} branchesOmitted
 * @property {{depth: number, function: string, weight: number, selfWeight?: number, omittedWeight?: number}[]} nodes
 */

/**
 * @typedef {object} Frame
 * @property {string} id from the names on the way to it, so a link finds it again in any window
 * @property {string} name
 * @property {number} depth
 * @property {number} start the weight to its left
 * @property {number} weight
 * @property {number} selfWeight
 * @property {number} omittedWeight of children that the server pruned
 * @property {Frame | null} parent
 * @property {Frame[]} children
 */

/** @typedef {{root: Frame, frames: Map<string, Frame>}} Tree `frames` is in outline order */

/**
 * Two lanes of FNV-1a.
 * @param {string} text
 */
export function hashOf(text) {
  let [a, b] = [0x811c9dc5, 0x2545f491];
  for (let at = 0; at < text.length; at++) {
    a = Math.imul(a ^ text.charCodeAt(at), 0x01000193);
    b = Math.imul(b ^ text.charCodeAt(at), 0x5bd1e995) ^ (b >>> 15);
  }
  return (a >>> 0) * 2 ** 21 + (b >>> 11);
}

/**
 * @param {TreeAnswer} answer
 * @returns {Tree}
 */
export function buildTree({ nodes, treeWeight, omittedWeight }) {
  /** @type {Frame} */
  const root = {
    id: "all",
    name: "All",
    depth: 0,
    start: 0,
    weight: treeWeight,
    selfWeight: 0,
    omittedWeight,
    parent: null,
    children: [],
  };
  const frames = new Map([[root.id, root]]);
  const lastAtDepth = [root];
  for (const node of nodes) {
    const parent = lastAtDepth[node.depth];
    const left = parent.children.at(-1);
    /** @type {Frame} */
    const frame = {
      id: hashOf(`${parent.id} ${node.function}`).toString(36),
      name: node.function,
      depth: node.depth + 1,
      start: left ? left.start + Number(left.weight) : parent.start,
      weight: node.weight,
      selfWeight: node.selfWeight ?? 0,
      omittedWeight: node.omittedWeight ?? 0,
      parent,
      children: [],
    };
    parent.children.push(frame);
    frames.set(frame.id, frame);
    lastAtDepth[frame.depth] = frame;
  }
  return { root, frames };
}

/**
 * A frame and all below it that weigh at least so much, in outline order.
 * @param {Frame} frame
 * @param {number} least
 * @param {Frame[]} [found]
 */
export function framesUnder(frame, least, found = []) {
  found.push(frame);
  frame.children.forEach((child) => child.weight >= least && framesUnder(child, least, found));
  return found;
}

/**
 * The weight of the stacks through `frame` that have a match from there on. Recursion counts once.
 * @param {Frame} frame
 * @param {(frame: Frame) => boolean} isMatch
 * @returns {{weight: number, isExact: boolean}} not exact if a pruned branch could hold more
 */
export function matchedWeight(frame, isMatch) {
  if (isMatch(frame)) {
    return { weight: Number(frame.weight), isExact: true };
  }
  const parts = frame.children.map((child) => matchedWeight(child, isMatch));
  return {
    weight: parts.reduce((sum, part) => sum + part.weight, 0),
    isExact: !frame.omittedWeight && parts.every((part) => part.isExact),
  };
}

/**
 * What the same call path weighs in another tree. Where that tree was pruned, only a range is known.
 * @param {Frame} frame
 * @param {Tree} other
 */
export function weightIn(frame, other) {
  let known = frame;
  while (known.parent && !other.frames.has(known.id)) {
    known = known.parent;
  }
  const { weight, omittedWeight } = other.frames.get(known.id) ?? other.root;
  return known === frame ? { least: weight, most: weight } : { least: 0, most: omittedWeight };
}
