// Any tool's answer, as facts and tables. It serves evidence and handoffs, whose tools may have no view of their own.
import { formatBytes, formatInstant, formatPct, formatUs, words } from "../lib/format.js";
import { Omitted, Table } from "./table.jsx";

const MOST_ROWS = 25;

/** @type {(value: unknown) => value is Record<string, unknown>} */
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {string}
 */
export function fieldText(name, value) {
  if (Array.isArray(value)) {
    return value.map((item) => fieldText(name, item)).join(name === "frames" ? " ← " : "; ");
  }
  if (isRecord(value)) {
    return Object.entries(value)
      .map(([key, item]) => `${key}: ${fieldText(key, item)}`)
      .join(", ");
  }
  if (typeof value !== "number" || /^([pt]id|.*[PT]ids?)$/.test(name)) {
    return String(value ?? "");
  }
  if (/^(pct|.*Pct)$/.test(name)) {
    return formatPct(value);
  }
  if (/^(start|end|time|first|last|since|.*(Start|End)|(start|end)Time)Us$/.test(name)) {
    return `${formatInstant(value)} ms`;
  }
  if (/^(us|.*Us)$/.test(name)) {
    return formatUs(value);
  }
  return /^(bytes|.*Bytes)$/.test(name) ? formatBytes(value) : value.toLocaleString("en");
}

/**
 * A call's arguments, but for its trace.
 * @param {import("../lib/server.js").Call} call
 */
export const argumentsText = (call) =>
  fieldText(
    "",
    Object.fromEntries(
      Object.entries(call.arguments).filter(([name, value]) => name !== "path" && value !== undefined),
    ),
  );

/** @param {string} name */
const heading = (name) =>
  words(
    name
      .replace(/(.)(Us|Bytes)$/, "$1")
      .replace(/Pct$/, " %")
      .replace(/^us$/, "time"),
  );

/** @param {{name: string, rows: Record<string, unknown>[], omitted: number, mostRows: number}} props */
function Rows({ name, rows, omitted, mostRows }) {
  const shown = rows.slice(0, mostRows);
  const columns = [...new Set(shown.flatMap(Object.keys))].map((key) => ({
    title: heading(key),
    kind: shown.some((row) => typeof row[key] === "number") ? "number" : "clipped",
    cell: (/** @type {Record<string, unknown>} */ row) => (
      <span title={fieldText("", row[key])}>{fieldText(key, row[key])}</span>
    ),
  }));
  return (
    <>
      <h3>{words(name)}</h3>
      <Table label={words(name)} columns={columns} rows={shown} />
      <Omitted count={omitted + rows.length - shown.length} />
    </>
  );
}

/** @param {{facts: [label: string, value: import("preact").ComponentChildren][]}} props */
export function Facts({ facts }) {
  return (
    <dl class="facts">
      {facts.map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** @param {{answer: Record<string, unknown>, mostRows?: number}} props */
export function AnyAnswer({ answer, mostRows = MOST_ROWS }) {
  const fields = Object.entries(answer).filter(
    ([name]) => !/^(warnings|viewUrl|stats|weightSuffix|.*Omitted)$/.test(name),
  );
  const isTable = (/** @type {unknown} */ value) => Array.isArray(value) && value.every(isRecord);
  const tables = /** @type {[string, Record<string, unknown>[]][]} */ (fields.filter(([, value]) => isTable(value)));
  return (
    <>
      <Facts
        facts={fields
          .filter(([, value]) => !isTable(value))
          .map(([name, value]) => [heading(name), fieldText(name, value)])}
      />
      {tables.map(
        ([name, rows]) =>
          rows.length > 0 && (
            <Rows mostRows={mostRows} name={name} rows={rows} omitted={Number(answer[`${name}Omitted`] ?? 0)} />
          ),
      )}
    </>
  );
}
