import { change, hrefWith, numberParam } from "../lib/address.js";
import { formatCount, formatPct, formatWeight } from "../lib/format.js";

/** @typedef {import("preact").ComponentChildren} Children */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Children} cell
 * @property {string} [kind] the cells' class: "number", "wide" (takes the room left, on one line), "code" or "tight"
 * @property {{changes: import("../lib/address.js").Changes, isActive: boolean}} [sort]
 */

export const PAGE_ROWS = 100;

/**
 * @template Row
 * @param {{label: string, columns: Column<Row>[], rows: Row[], rowClass?: (row: Row) => string | undefined}} props
 */
export function Table({ label, columns, rows, rowClass }) {
  return (
    <div class="table-frame">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind, sort }) => (
              <th scope="col" class={kind} aria-sort={sort?.isActive ? "descending" : undefined}>
                {sort ? <a href={hrefWith(sort.changes)}>{title}</a> : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr class={rowClass?.(row)}>
              {columns.map(({ cell, kind }) => (
                <td class={kind}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/**
 * Says how many rows are left out, and pages through them with `offset`.
 * @param {{shown: number, omitted?: number, size?: number}} props
 */
export function Pager({ shown, omitted = 0, size = PAGE_ROWS }) {
  const offset = numberParam("offset") ?? 0;
  return offset || omitted ? (
    <nav class="pager" aria-label="Pages">
      <span class="muted">
        {formatCount(offset + Math.min(shown, 1))}–{formatCount(offset + shown)} of{" "}
        {formatCount(offset + shown + omitted)}
      </span>
      <button disabled={!offset} onClick={() => change({ offset: Math.max(offset - size, 0) || null })}>
        Previous
      </button>
      <button disabled={!omitted} onClick={() => change({ offset: offset + shown })}>
        Next
      </button>
    </nav>
  ) : null;
}

/** @param {{count?: number}} props */
export const Omitted = ({ count }) =>
  count ? <p class="muted omitted">{formatCount(count)} more not shown.</p> : null;

/** @param {{pct: number}} props */
export function Share({ pct }) {
  return (
    <span class="share" style={{ "--share": `${Math.min(pct, 100)}%` }}>
      {formatPct(pct)}
    </span>
  );
}

/** @param {{value: number, unit: string}} props */
export const Weight = ({ value, unit }) => (
  <span title={`${formatCount(value)} ${unit}`}>{formatWeight(value, unit)}</span>
);
