// What can be done with the calls behind a panel: repeat them with curl, or keep them for a handoff.
import { param } from "../lib/address.js";
import { curlLine } from "../lib/curl.js";
import { draftCalls, isSameCall, setDraftCalls } from "../lib/handoff-draft.js";
import { canWrite, session } from "../lib/session.js";
import { CopyBlock } from "./copy.jsx";
import { DialogButton } from "./dialog.jsx";

/** @typedef {import("../lib/server.js").Call} Call */

/** @param {{calls: Call[], isReady: boolean}} props */
function HandoffButton({ calls: shown, isReady }) {
  // A flame graph's thousands of nodes would bury a ticket, so a handoff keeps the tree at its usual size.
  const calls = shown.map(({ tool, arguments: args }) => ({ tool, arguments: { ...args, maxNodes: undefined } }));
  const path = param("path") ?? "";
  const draft = draftCalls(path);
  const others = draft.filter((kept) => !calls.some((call) => isSameCall(call, kept)));
  const isKept = draft.length - others.length === calls.length;
  return (
    <button
      class="quiet"
      disabled={!isReady}
      onClick={() => setDraftCalls(path, isKept ? others : [...others, ...calls])}
    >
      {isKept ? "Remove from handoff" : "Add to handoff"}
    </button>
  );
}

/** @param {{calls: Call[], isReady: boolean}} props */
export function CallActions({ calls, isReady }) {
  const { user } = session.value;
  return user ? (
    <span class="call-actions">
      <DialogButton label="curl" title="The call behind this view" class="quiet">
        {() =>
          /** @type {const} */ (["sh", "PowerShell"]).map((shell) => (
            <CopyBlock title={shell} text={calls.map((call) => curlLine(call, user, shell)).join("\n")} />
          ))
        }
      </DialogButton>
      {canWrite() && calls.every((call) => call.arguments.path) && <HandoffButton calls={calls} isReady={isReady} />}
    </span>
  ) : null;
}
