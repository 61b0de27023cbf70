// One trace: its heading, the timeline, and the chosen view.
import { useEffect, useMemo } from "preact/hooks";

import { address } from "../lib/address.js";
import { formatDate, formatUs, plural } from "../lib/format.js";
import { draftCalls } from "../lib/handoff-draft.js";
import { useTitle, useTool } from "../lib/hooks.js";
import { rememberScope } from "../lib/scope.js";
import { canWrite } from "../lib/session.js";
import { Notes } from "../pages/notes.jsx";
import { CopyButton } from "../ui/copy.jsx";
import { DialogButton } from "../ui/dialog.jsx";
import { Boundary, Failure, Loading } from "../ui/states.jsx";
import { AnswerView } from "../views/answer.jsx";
import { CallersView } from "../views/callers.jsx";
import { CompareView } from "../views/compare.jsx";
import { CriticalPathView } from "../views/critical-path.jsx";
import { DisassemblyView } from "../views/disassembly.jsx";
import { EventsView } from "../views/events.jsx";
import { FlameView } from "../views/flame.jsx";
import { FunctionsView } from "../views/functions.jsx";
import { OverviewView } from "../views/overview.jsx";
import { SourceView } from "../views/source.jsx";
import { SqlView } from "../views/sql.jsx";
import { SymbolsView } from "../views/symbols.jsx";
import { FilterChips } from "./filter-chips.jsx";
import { HandoffForm } from "./handoff-form.jsx";
import { StackControls } from "./stack-controls.jsx";
import { Timeline } from "./timeline.jsx";
import { TraceContext, useTrace } from "./trace-context.js";
import { currentView, viewHref, VIEWS } from "./view-links.js";

/** @type {Record<string, import("preact").FunctionComponent>} */
const COMPONENTS = {
  overview: OverviewView,
  flame: FlameView,
  functions: FunctionsView,
  callers: CallersView,
  source: SourceView,
  disassembly: DisassemblyView,
  "critical-path": CriticalPathView,
  compare: CompareView,
  events: EventsView,
  sql: SqlView,
  symbols: SymbolsView,
  answer: AnswerView,
};

function Heading() {
  const { path, trace, complete, machineName, osName, osBuild, processorCount, startTimeUtc } = useTrace();
  const facts = [
    formatUs(trace.durationUs),
    plural(trace.eventCount, "event"),
    machineName,
    osName ?? `Windows build ${osBuild}`,
    plural(processorCount, "processor"),
    formatDate(startTimeUtc),
  ];
  const gathered = draftCalls(path).length;
  return (
    <header class="page-heading">
      <h1 class="clip">{trace.name}</h1>
      {(!complete || trace.eventsLost > 0 || trace.buffersLost > 0) && (
        <a class="badge bad" href={viewHref("overview")}>
          {complete ? "Lost events" : "Incomplete"}
        </a>
      )}
      <span class="muted clip spacer">{facts.filter(Boolean).join(" · ")}</span>
      <DialogButton label="Notes" title={`Notes on ${trace.name}`}>
        {(close) => <Notes path={path} onSaved={close} />}
      </DialogButton>
      {canWrite() && (
        <DialogButton label={gathered ? `Handoff (${gathered})` : "Handoff"} title="Hand this over">
          {() => <HandoffForm path={path} />}
        </DialogButton>
      )}
      <CopyButton label="Copy link" text={() => location.href} />
    </header>
  );
}

function Workspace() {
  const { trace } = useTrace();
  const view = currentView();
  const { tool, hasStacks } = VIEWS[view];
  const View = COMPONENTS[view];
  // Under the name that the list uses, however this address spells it.
  useEffect(() => rememberScope(trace.traceId ?? trace.path), [address.value]);
  return (
    <div class="page">
      <Heading />
      <Timeline />
      <nav class="tabs" aria-label="Views">
        {Object.entries(VIEWS)
          .filter(([key]) => VIEWS[key].tool || key === view)
          .map(([key, { label }]) => (
            <a href={viewHref(key)} aria-current={key === view ? "page" : undefined}>
              {label}
            </a>
          ))}
      </nav>
      {hasStacks && tool && <StackControls tool={tool} />}
      <FilterChips />
      <Boundary key={view}>
        <View />
      </Boundary>
    </div>
  );
}

/** @param {{path: string}} props */
export function TracePage({ path }) {
  /** @type {import("../lib/hooks.js").ToolState<import("./trace-context.js").TraceFacts>} */
  const { answer, error, progress, reload } = useTool({ tool: "load_trace", arguments: { path } });
  const listing = useTool(
    answer ? { tool: "list_processes", arguments: { path, top: 1000, includeSystem: true } } : null,
  );
  const trace = useMemo(
    () => answer && { ...answer, path, processes: listing.answer?.rows ?? [] },
    [answer, listing.answer],
  );
  useTitle(answer ? `${VIEWS[currentView()].label} · ${answer.trace.name}` : "Loading");
  if (trace) {
    return (
      <TraceContext.Provider value={trace}>
        <Workspace />
      </TraceContext.Provider>
    );
  }
  return (
    <div class="page narrow">
      <section class="panel">
        <h1>{error ? "This trace did not load" : "Loading the trace"}</h1>
        {error ? (
          <Failure error={error} retry={reload}>
            <a href="#/">See all traces</a>
          </Failure>
        ) : (
          <Loading progress={progress} label="Waiting for a worker" />
        )}
      </section>
    </div>
  );
}
