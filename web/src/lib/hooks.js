// Server work as component state.
import { useEffect, useState } from "preact/hooks";

import { callTool } from "./server.js";

/** @typedef {import("./server.js").Call} Call */
/** @typedef {import("./server.js").Progress} Progress */

/**
 * While it is loading, `answer` is the one before, so that a view dims and does not blink.
 * @template T
 * @typedef {{answer?: T, error?: Error, progress?: Progress, isLoading: boolean, reload: () => void}} Pending
 */

/**
 * @template T
 * @typedef {Pending<T & {warnings?: unknown[]}> & {call: Call | null}} ToolState
 */

/**
 * Runs `work` whenever `key` changes, and gives up the run before.
 * @param {string | null} key null for no work
 * @param {(signal: AbortSignal, onProgress: (progress: Progress) => void) => Promise<any>} work
 * @returns {Pending<any>}
 */
export function useRequest(key, work) {
  const [attempt, setAttempt] = useState(0);
  const run = key && `${attempt} ${key}`;
  const [outcome, setOutcome] = useState(/** @type {{run?: string, answer?: unknown, error?: Error}} */ ({}));
  const [step, setStep] = useState(/** @type {{run?: string, progress?: Progress}} */ ({}));
  useEffect(() => {
    if (!run) {
      setOutcome({});
      return undefined;
    }
    const control = new AbortController();
    const { signal } = control;
    work(signal, (progress) => setStep({ run, progress })).then(
      (answer) => signal.aborted || setOutcome({ run, answer }),
      (error) => signal.aborted || setOutcome({ run, error }),
    );
    return () => control.abort();
  }, [run]);
  const isLoading = run !== null && outcome.run !== run;
  return {
    answer: run ? outcome.answer : undefined,
    error: run && !isLoading ? outcome.error : undefined,
    progress: isLoading && step.run === run ? step.progress : undefined,
    isLoading,
    reload: () => setAttempt((count) => count + 1),
  };
}

/**
 * @param {Call | null} call
 * @returns {ToolState<any>}
 */
export function useTool(call) {
  const state = useRequest(call && JSON.stringify(call), (signal, onProgress) =>
    callTool(/** @type {Call} */ (call), { signal, onProgress }),
  );
  return { ...state, call };
}

/** Work that a click starts. */
export function useAction() {
  const [state, setState] = useState(/** @type {{isRunning: boolean, error?: Error}} */ ({ isRunning: false }));
  /** @param {() => Promise<unknown>} work */
  async function run(work) {
    setState({ isRunning: true });
    try {
      await work();
      setState({ isRunning: false });
    } catch (error) {
      setState({ isRunning: false, error: /** @type {Error} */ (error) });
    }
  }
  return { ...state, run };
}

/** @param {string} title */
export function useTitle(title) {
  useEffect(() => void (document.title = `${title} · etwlens`), [title]);
}
