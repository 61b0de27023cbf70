import { CallActions } from "./call-actions.jsx";
import { Failure, Loading } from "./states.jsx";
import { SymbolsLink, Warnings } from "./warnings.jsx";

/** @typedef {import("preact").ComponentChildren} Children */

/**
 * One tool call on the page: its progress, error or warnings, its curl line, and what `children` makes of its answer.
 * @template T
 * @param {object} props
 * @param {string} props.title
 * @param {import("../lib/hooks.js").ToolState<T>} props.state
 * @param {import("../lib/server.js").Call[]} [props.calls] if the state stands for several
 * @param {Children} [props.controls]
 * @param {string[]} [props.hides] the codes of warnings that the view puts in its own words
 * @param {(answer: T) => Children} props.children
 */
export function Panel({ title, state, calls, controls, hides, children }) {
  const { answer, error, isLoading, progress, call } = state;
  return (
    <section class="panel" aria-label={title} aria-busy={isLoading}>
      <header>
        <h2>{title}</h2>
        {controls}
        <span class="spacer" />
        {answer && progress && <Loading progress={progress} />}
        {call && <CallActions calls={calls ?? [call]} isReady={!isLoading && !error} />}
      </header>
      <Failure error={error} retry={state.reload}>
        <SymbolsLink about={error?.message ?? ""} />
      </Failure>
      {isLoading && !answer && <Loading progress={progress} />}
      {answer && (
        <div class="answer">
          <Warnings warnings={answer.warnings} hides={hides} />
          {children(answer)}
        </div>
      )}
    </section>
  );
}
