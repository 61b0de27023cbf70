// Every warning of an answer is shown, since it says how far the numbers can be trusted.
import { address, param } from "../lib/address.js";
import { viewHref } from "../trace/view-links.js";

/** @typedef {{code: string, message: string, nextStep?: string}} Warning */

/**
 * @param {unknown} warning "code: message", or an object from inspect_trace
 * @returns {Warning}
 */
function parse(warning) {
  if (typeof warning !== "string") {
    return /** @type {Warning} */ (warning);
  }
  const [, code = "", message = warning] = /^(\w+): (.*)$/s.exec(warning) ?? [];
  return { code, message };
}

/**
 * Where a problem with symbols leads.
 * @param {{about: string}} props a code, or a message
 */
export function SymbolsLink({ about }) {
  const isElsewhere = address.value.page === "trace" && param("view") !== "symbols";
  return isElsewhere && /symbol|pdb/i.test(about) ? <a href={viewHref("symbols")}>Open the module report</a> : null;
}

/**
 * The first sentence says what is wrong. The rest, often worded for an agent, opens on request.
 * @param {{warning: Warning}} props
 */
function WarningLine({ warning: { code, message, nextStep = "" } }) {
  const [, first, rest] = /^(.*?(?:\. (?=[A-Z])|$))(.*)$/s.exec(`${message} ${nextStep}`.trim()) ?? [];
  return rest ? (
    <details title={code}>
      <summary>{first}</summary>
      {rest}
    </details>
  ) : (
    <p title={code}>{first}</p>
  );
}

/** @param {{warnings?: unknown[], hides?: string[]}} props */
export function Warnings({ warnings = [], hides = [] }) {
  const shown = warnings.map(parse).filter(({ code }) => !hides.includes(code));
  return shown.length ? (
    <div class="notice warn warnings" role="note" aria-label="Warnings">
      <div>
        {shown.map((warning) => (
          <WarningLine warning={warning} />
        ))}
      </div>
      <SymbolsLink about={JSON.stringify(shown)} />
    </div>
  ) : null;
}
