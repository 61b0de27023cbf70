// Nothing narrows a view unseen: each parameter with no control of its own is a chip that can be removed.
import { address, hrefWith, param } from "../lib/address.js";
import { schemaOf } from "../lib/schemas.js";
import { sourceKeys } from "./sources.js";
import { STACK_KEYS } from "./stack-controls.jsx";
import { currentView, VIEWS } from "./view-links.js";

const NEVER_CHIPS = ["path", "view", "source", "timeline", "offset"];
const SCOPE_CONTROLS = ["pid", "tid", "threadStartUs", "startUs", "endUs"];
// For the timeline, and for the events view's second tool.
const KEYS_OF_OTHER_CALLS = ["sources", "nameSubstring"];

export function FilterChips() {
  const { params } = address.value;
  const { tool = param("tool") ?? "", own, hasStacks } = VIEWS[currentView()];
  const besidePid = params.has("pid") ? "processStartUs" : "processName";
  const controls = [...SCOPE_CONTROLS, besidePid, ...(hasStacks ? [...STACK_KEYS, ...sourceKeys()] : [])];
  /** @param {string} name */
  const isUsed = (name) => schemaOf(tool, name) || KEYS_OF_OTHER_CALLS.includes(name);
  const names = [...new Set(params.keys())].filter(
    (name) => !NEVER_CHIPS.includes(name) && !own.includes(name) && !(controls.includes(name) && isUsed(name)),
  );
  return names.length ? (
    <div class="controls" role="group" aria-label="Other filters">
      {names.map((name) => (
        <a
          class={`badge chip ${isUsed(name) ? "accent" : ""}`}
          href={hrefWith({ [name]: null })}
          title="Remove this filter"
        >
          <span class="clip">
            {name}: {params.getAll(name).join(", ")}
          </span>
          {!isUsed(name) && <em>not used here</em>} ×
        </a>
      ))}
    </div>
  ) : null;
}
