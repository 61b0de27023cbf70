// What stands in for content: loading, empty and failed.
import { useErrorBoundary } from "preact/hooks";

import { words } from "../lib/format.js";

/** @typedef {import("preact").ComponentChildren} Children */

/** @param {{progress?: import("../lib/server.js").Progress, label?: string}} props */
export function Loading({ progress, label = "Loading" }) {
  const share = progress?.phaseTotal ? progress.phaseDone / progress.phaseTotal : undefined;
  return (
    <div class="loading" role="status">
      {share === undefined ? (
        <progress key="unknown" aria-label={label} />
      ) : (
        <progress aria-label={label} value={share} />
      )}
      <span>
        {progress ? words(progress.phase) : label}… {share !== undefined && `${Math.floor(share * 100)}%`}
      </span>
    </div>
  );
}

/** @param {{title: string, children?: Children}} props */
export function Empty({ title, children }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

/** @param {{error?: Error, retry?: () => void, children?: Children}} props */
export function Failure({ error, retry, children }) {
  return error ? (
    <div class="notice bad" role="alert">
      <span>{error.message}</span>
      {children}
      {retry && <button onClick={retry}>Try again</button>}
    </div>
  ) : null;
}

/**
 * Keeps a fault in one part from blanking the page.
 * @param {{children: Children}} props
 */
export function Boundary({ children }) {
  const [error, reset] = useErrorBoundary((cause) => console.error(cause));
  return error ? <Failure error={new Error(`This could not be drawn: ${error.message}`)} retry={reset} /> : children;
}
