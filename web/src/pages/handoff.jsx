// A saved handoff: the finding, the rows behind it, and whether they still come out the same.
import { useState } from "preact/hooks";

import { hrefTo, localHref } from "../lib/address.js";
import { formatDate } from "../lib/format.js";
import { useRequest, useTitle, useTool } from "../lib/hooks.js";
import { getJson, request } from "../lib/server.js";
import { AnyAnswer, argumentsText } from "../ui/any-answer.jsx";
import { CopyButton } from "../ui/copy.jsx";
import { Panel } from "../ui/panel.jsx";
import { Failure, Loading } from "../ui/states.jsx";
import { Warnings } from "../ui/warnings.jsx";

/**
 * @typedef {{observation: string, createdBy: string, createdAt: string, path: string, name: string,
 *   calls: (import("../lib/server.js").Call & {result: {viewUrl?: string, warnings?: unknown[]}})[]}} Handoff
 */

/** @param {{id: string}} props */
function Verification({ id }) {
  const state = useTool({ tool: "verify_handoff", arguments: { handoffId: id } });
  return (
    <Panel title="Verification" state={state}>
      {({ reproduced, calls, fileChanged, symbolsChanged, versionChanged, differences, differencesOmitted }) => (
        <>
          <div class={`notice ${reproduced ? "good" : "bad"}`}>
            {reproduced ? "Reproduced: every call gives the same rows." : "Not reproduced."}
          </div>
          {!reproduced && (
            <AnyAnswer
              answer={{ fileChanged, symbolsChanged, versionChanged, calls, differences, differencesOmitted }}
            />
          )}
        </>
      )}
    </Panel>
  );
}

/** @param {{id: string}} props */
export function HandoffPage({ id }) {
  useTitle("Handoff");
  const route = `/handoffs/${encodeURIComponent(id)}`;
  /** @type {import("../lib/hooks.js").Pending<[Handoff, string]>} */
  const { answer, error, reload } = useRequest(route, (signal) =>
    Promise.all([
      getJson(route, signal),
      request(`${route}?format=markdown`, { signal }).then((reply) => reply.text()),
    ]),
  );
  const [checks, setChecks] = useState(0);
  if (!answer) {
    return <div class="page narrow">{error ? <Failure error={error} retry={reload} /> : <Loading />}</div>;
  }
  const [handoff, markdown] = answer;
  return (
    <div class="page narrow">
      <header class="page-heading">
        <h1>
          Handoff on <a href={hrefTo("trace", { path: handoff.path })}>{handoff.name}</a>
        </h1>
        <span class="muted spacer">
          {handoff.createdBy}, {formatDate(handoff.createdAt)}
        </span>
        <CopyButton label="Copy link" text={() => location.href} />
        <CopyButton label="Copy as Markdown" text={() => markdown} />
        <button class="primary" onClick={() => setChecks(checks + 1)}>
          Verify
        </button>
      </header>
      <blockquote class="panel">{handoff.observation}</blockquote>
      {checks > 0 && <Verification key={checks} id={id} />}
      {handoff.calls.map(({ tool, arguments: args, result }) => (
        <section class="panel" aria-label={tool}>
          <header>
            <h2>{tool}</h2>
            <span class="muted spacer">{argumentsText({ tool, arguments: args })}</span>
            {localHref(result.viewUrl) && <a href={localHref(result.viewUrl)}>Open this view</a>}
          </header>
          <Warnings warnings={result.warnings} />
          <AnyAnswer answer={result} />
        </section>
      ))}
    </div>
  );
}
