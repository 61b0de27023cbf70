// What triage found, each with the call that shows it.
import { useState } from "preact/hooks";

import { localHref } from "../lib/address.js";
import { formatUs, words } from "../lib/format.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { useTrace } from "../trace/trace-context.js";
import { AnyAnswer } from "../ui/any-answer.jsx";
import { Panel } from "../ui/panel.jsx";
import { Empty } from "../ui/states.jsx";
import { Omitted } from "../ui/table.jsx";

/** @typedef {import("../lib/server.js").Call} Call */
/** @typedef {{kind: string, summary: string, impactUs: number, refutedBy?: string, evidence: Call}} Finding */

/** @param {{call: Call}} props */
function Evidence({ call }) {
  const { path } = useTrace();
  const state = useTool({ tool: call.tool, arguments: { path, ...call.arguments } });
  const href = localHref(state.answer?.viewUrl);
  return (
    <Panel title={call.tool} state={state} controls={href && <a href={href}>Open this view</a>}>
      {(answer) => <AnyAnswer answer={answer} />}
    </Panel>
  );
}

/** @param {{finding: Finding}} props */
function FindingItem({ finding }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <li class="finding">
      <span class="impact" title="The time that it may cost">
        {formatUs(finding.impactUs)}
      </span>
      <div>
        <strong>{words(finding.kind)}.</strong> {finding.summary}
        {finding.refutedBy && <p class="muted">What would refute it: {finding.refutedBy}</p>}
      </div>
      <button aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Evidence
      </button>
      {isOpen && <Evidence call={finding.evidence} />}
    </li>
  );
}

export function Findings() {
  /** @type {import("../lib/hooks.js").ToolState<{findings: Finding[], findingsOmitted?: number, notChecked: {kind: string, needs: string}[]}>} */
  const state = useTool(callFromAddress("triage", { offset: null }));
  return (
    <Panel title="Findings" state={state}>
      {({ findings, findingsOmitted, notChecked }) => (
        <>
          {findings.length ? (
            <>
              <ol class="plain">
                {findings.map((finding) => (
                  <FindingItem key={JSON.stringify(finding)} finding={finding} />
                ))}
              </ol>
              <Omitted count={findingsOmitted} />
            </>
          ) : (
            <Empty title="Nothing stands out in this scope">
              Narrow it to the process and the moment that were slow.
            </Empty>
          )}
          {notChecked.length > 0 && (
            <p class="muted">
              Could not be checked:{" "}
              {notChecked.map(({ kind, needs }, index) => (
                <span title={`Needs ${needs}`}>
                  {index ? " · " : ""}
                  {words(kind)}
                </span>
              ))}
            </p>
          )}
        </>
      )}
    </Panel>
  );
}
