// Turns the calls gathered from the views into a handoff.
import { go, hrefTo } from "../lib/address.js";
import { draftCalls, setDraftCalls } from "../lib/handoff-draft.js";
import { useAction } from "../lib/hooks.js";
import { callTool } from "../lib/server.js";
import { argumentsText } from "../ui/any-answer.jsx";
import { onForm } from "../ui/fields.jsx";
import { Empty, Failure } from "../ui/states.jsx";

/** @param {{path: string}} props */
export function HandoffForm({ path }) {
  const { run, isRunning, error } = useAction();
  const calls = draftCalls(path);
  /** @param {Record<string, string>} fields */
  async function save({ observation }) {
    const { handoffId } = await callTool({ tool: "create_handoff", arguments: { path, observation, calls } });
    setDraftCalls(path, []);
    go(hrefTo("handoff", { id: handoffId }));
  }
  if (!calls.length) {
    return (
      <Empty title="Nothing has been added yet">Choose “Add to handoff” in each view that shows what you found.</Empty>
    );
  }
  return (
    <form class="form" onSubmit={onForm((fields) => run(() => save(fields)))}>
      <label>
        What you found
        <textarea name="observation" rows={3} required />
      </label>
      <ol class="draft">
        {calls.map((call) => (
          <li>
            <strong>{call.tool}</strong>
            <span class="muted clip spacer">{argumentsText(call)}</span>
            <button
              type="button"
              class="quiet"
              onClick={() =>
                setDraftCalls(
                  path,
                  calls.filter((other) => other !== call),
                )
              }
            >
              Remove
            </button>
          </li>
        ))}
      </ol>
      <Failure error={error} />
      <footer>
        <button class="primary" disabled={isRunning}>
          Save the handoff
        </button>
      </footer>
    </form>
  );
}
