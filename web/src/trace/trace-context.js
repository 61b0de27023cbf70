// What the views know of the open trace.
import { createContext } from "preact";
import { useContext } from "preact/hooks";

/**
 * The answer of load_trace.
 * @typedef {object} TraceFacts
 * @property {{path: string, traceId?: string, name: string, durationUs: number, eventCount: number, eventsLost: number,
 *   buffersLost: number}} trace
 * @property {Record<string, boolean>} capabilities
 * @property {{recommendations: {serverUrl: string, reason: string}[]}} symbolStatus
 * @property {boolean} complete
 * @property {string} [machineName]
 * @property {string} [osName]
 * @property {number} osBuild
 * @property {number} processorCount
 * @property {number} [sampleIntervalUs]
 * @property {string} startTimeUtc
 */

/**
 * A row of list_processes.
 * @typedef {{pid: number, name: string, startUs: number, endUs: number, wallUs: number, cpuUs: number, samples: number,
 *   user?: string, commandLine?: string}} Process
 */

/** @typedef {TraceFacts & {path: string, processes: Process[]}} OpenTrace */

export const TraceContext = createContext(/** @type {OpenTrace | null} */ (null));

export const useTrace = () => /** @type {OpenTrace} */ (useContext(TraceContext));
