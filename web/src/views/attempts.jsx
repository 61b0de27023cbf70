import { words } from "../lib/format.js";

/** @typedef {{place: string, result: string, detail?: string, isRemembered?: boolean}} Attempt */

/**
 * The log of a search for a symbol or source file.
 * @param {{tried?: Attempt[]}} props
 */
export const Attempts = ({ tried = [] }) => (
  <ol class="attempts" aria-label="Places tried">
    {tried.map(({ place, result, detail, isRemembered }) => (
      <li>
        <code>{place}</code> <strong>{words(result)}</strong> {detail}{" "}
        {isRemembered && <span class="muted">(remembered from before)</span>}
      </li>
    ))}
  </ol>
);
