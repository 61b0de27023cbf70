// What the source and disassembly views share: a function's weights, row by row.
import { formatWithUnit } from "../lib/format.js";
import { Facts } from "../ui/any-answer.jsx";
import { Weight } from "../ui/table.jsx";
import { resolvedName } from "./functions.jsx";

/** @typedef {Record<string, any>} Weighed The weights' names end in the answer's `weightSuffix`. */
/** @typedef {Weighed & {function: string, unit: string, weightSuffix: string, counters?: {name: string}[]}} CodeAnswer */

/** @param {{value: number, whole: number, unit: string}} props */
const Heat = ({ value, whole, unit }) =>
  value ? (
    <span class="heat" style={{ "--share": `${(100 * value) / whole}%` }}>
      <Weight value={value} unit={unit} />
    </span>
  ) : null;

/**
 * Heat is a row's share of the function's own weight of that kind.
 * @param {CodeAnswer} answer
 * @returns {import("../ui/table.jsx").Column<Weighed>[]}
 */
export function heatColumns(answer) {
  const weights = ["Exclusive", "Inclusive"].map((title) => {
    const key = title.toLowerCase() + answer.weightSuffix;
    return {
      title,
      kind: "number",
      cell: (/** @type {Weighed} */ row) => <Heat value={row[key]} whole={answer[key]} unit={answer.unit} />,
    };
  });
  const counters = (answer.counters ?? []).map(({ name }) => ({
    title: `${name} (inclusive)`,
    kind: "number",
    cell: (/** @type {Weighed} */ row) => row.counters?.[name]?.inclusiveSamples || null,
  }));
  return [...weights, ...counters];
}

/** @param {{answer: CodeAnswer, more?: [string, string | undefined][]}} props */
export function FunctionFacts({ answer, more = [] }) {
  /** @param {string} side */
  const weight = (side) => formatWithUnit(answer[side + answer.weightSuffix] ?? 0, answer.unit);
  return (
    <Facts
      facts={[
        ...resolvedName(answer.function),
        ["Exclusive", weight("exclusive")],
        ["Inclusive", weight("inclusive")],
        ...more.filter(([, value]) => value),
      ]}
    />
  );
}
