// How far the trace can be trusted: what was lost, what was recorded, and how many frames have names.
import { formatCount, formatPct, plural } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { SOURCES } from "../trace/sources.js";
import { useTrace } from "../trace/trace-context.js";
import { viewHref } from "../trace/view-links.js";
import { Panel } from "../ui/panel.jsx";

/**
 * @typedef {{eventsLost: number, buffersLost: number, damagedBuffers: number, damagedRecords: number,
 *   unknownVersionRecords: number, unreadBytes: number, isComplete: boolean}} Losses
 */

// As for the tools' own warning.
const LOW_RESOLUTION_RATE = 0.8;

/** @param {{title: string, tone?: string, headline: string, children: import("preact").ComponentChildren}} props */
function Card({ title, tone = "", headline, children }) {
  return (
    <div class={`card ${tone}`} role="group" aria-label={title}>
      <h3>{title}</h3>
      <strong>{headline}</strong>
      <div>{children}</div>
    </div>
  );
}

/** @param {{losses: Losses}} props */
function LossCard({ losses }) {
  const { eventCount } = useTrace().trace;
  const faults = [
    losses.eventsLost && `${plural(losses.eventsLost, "event")} lost`,
    losses.buffersLost && `${plural(losses.buffersLost, "buffer")} lost`,
    !losses.isComplete && "The file is incomplete",
    losses.damagedBuffers && plural(losses.damagedBuffers, "damaged buffer"),
    losses.damagedRecords && plural(losses.damagedRecords, "damaged record"),
    losses.unknownVersionRecords && `${plural(losses.unknownVersionRecords, "record")} of an unknown version`,
  ].flatMap((fault) => fault || []);
  return (
    <Card title="Events" tone={faults.length ? "bad" : "good"} headline={faults[0] ?? "None lost"}>
      <span class="muted">{[...faults.slice(1), `${formatCount(eventCount)} read`].join(" · ")}</span>
    </Card>
  );
}

/** @param {{warnings: {code: string, degradedTools: string[]}[]}} props */
function RecordedCard({ warnings }) {
  const { capabilities } = useTrace();
  const known = Object.entries(SOURCES).filter(([, { needs }]) => needs);
  const recorded = known.filter(([, { needs = "" }]) => capabilities[needs]);
  const stackless = warnings.find(({ code }) => code === "stacks_not_recorded")?.degradedTools ?? [];
  const absent = known.filter((entry) => !recorded.includes(entry)).map(([, { label }]) => label);
  return (
    <div class="card" role="group" aria-label="Recorded">
      <h3>Recorded</h3>
      <div class="badges">
        {recorded.map(([source, { label }]) => (
          <a
            class="badge accent"
            href={
              source === "gc"
                ? viewHref("events", { eventNameSubstring: "GC/", groupBy: "eventName" })
                : viewHref("flame", { source })
            }
          >
            {label}
            {stackless.includes(`${source}_top_stacks`) && <em>no stacks</em>}
          </a>
        ))}
        {!recorded.length && <a href={viewHref("events")}>Only other providers' events</a>}
      </div>
      {absent.length > 0 && (
        <div class="muted clip" title={absent.join(", ")}>
          Absent: {absent.join(", ")}
        </div>
      )}
    </div>
  );
}

function SymbolsCard() {
  const { path, capabilities } = useTrace();
  const { answer, error, isLoading } = useTool(
    capabilities.hasCpuSamples ? { tool: "top_stacks", arguments: { path, top: 1 } } : null,
  );
  const rate = answer?.stats.resolutionRate;
  const fallback = isLoading ? "Looking for symbols…" : error ? "They did not load" : "No CPU samples to name";
  return (
    <Card
      title="Symbols"
      tone={error ? "bad" : rate === undefined ? "" : rate < LOW_RESOLUTION_RATE ? "warn" : "good"}
      headline={rate === undefined ? fallback : `${formatPct(100 * rate)} of CPU frames named`}
    >
      <a href={viewHref("symbols")}>Open the module report</a>
    </Card>
  );
}

export function Health() {
  const { path } = useTrace();
  /** @type {import("../lib/hooks.js").ToolState<{metadata: {losses: Losses}, warnings: any[]}>} */
  const state = useTool({ tool: "inspect_trace", arguments: { path } });
  return (
    <Panel title="Health" state={state} hides={["event_class_not_observed", "stacks_not_recorded"]}>
      {({ metadata, warnings }) => (
        <div class="cards">
          <LossCard losses={metadata.losses} />
          <RecordedCard warnings={warnings} />
          <SymbolsCard />
        </div>
      )}
    </Panel>
  );
}
