// The choices that all stack views share.
import { address, change, without } from "../lib/address.js";
import { schemaOf } from "../lib/schemas.js";
import { CheckParam, ListParam, Select, SelectParam, TextParam } from "../ui/fields.jsx";
import { currentSource, sourceKeys, sourceNamed } from "./sources.js";
import { useTrace } from "./trace-context.js";
import { currentView, LASTING_KEYS, VIEWS } from "./view-links.js";

export const STACK_KEYS = ["groupBy", "include", "exclude", "fold", "foldRepeats"];

/** A filter of one source is an error with another, and a link may hold one that has no control. */
function filterKeys() {
  const kept = [...LASTING_KEYS, ...STACK_KEYS, ...VIEWS[currentView()].own, "view"];
  return [...sourceKeys(), ...[...address.value.params.keys()].filter((name) => !kept.includes(name))];
}

/** @param {{tool: string}} props */
export function StackControls({ tool }) {
  const { capabilities } = useTrace();
  const sources = (schemaOf(tool, "source")?.enum ?? []).map((name) => {
    const { label, needs } = sourceNamed(name);
    return { name, label, isAbsent: needs !== undefined && !capabilities[needs] };
  });
  const { texts = {}, switches = {} } = sourceNamed(currentSource());
  /** @param {Record<string, string>} labels */
  const taken = (labels) => Object.entries(labels).filter(([name]) => schemaOf(tool, name));
  return (
    <div class="controls" role="group" aria-label="Stacks">
      {sources.length > 0 && (
        <Select
          label="Source"
          value={currentSource()}
          options={sources
            .sort((a, b) => Number(a.isAbsent) - Number(b.isAbsent))
            .map(({ name, label, isAbsent }) => [name, isAbsent ? `${label} (not recorded)` : label])}
          onChange={(source) => change({ ...without(filterKeys()), source, zoom: null })}
        />
      )}
      {schemaOf(tool, "groupBy") && (
        <SelectParam
          label="By"
          name="groupBy"
          options={[
            ["function", "Function"],
            ["module", "Module"],
            ["address", "Address"],
          ]}
        />
      )}
      {taken(texts).map(([name, label]) => (
        <TextParam key={name} label={label} name={name} />
      ))}
      {taken({ include: "Only", exclude: "Drop", fold: "Fold" }).map(([name, label]) => (
        <ListParam
          key={name}
          label={label}
          name={name}
          placeholder={name === "fold" ? "frames like…" : "stacks with…"}
        />
      ))}
      {taken({ foldRepeats: "Merge repeats", ...switches }).map(([name, label]) => (
        <CheckParam label={label} name={name} />
      ))}
    </div>
  );
}
