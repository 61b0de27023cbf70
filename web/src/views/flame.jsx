import { useMemo } from "preact/hooks";

import { FlameGraph, treeDetail } from "../flame/flame-graph.jsx";
import { buildTree } from "../flame/tree.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress } from "../lib/schemas.js";
import { SearchParam, SelectParam } from "../ui/fields.jsx";
import { Panel } from "../ui/panel.jsx";
import { NoStacks } from "./functions.jsx";

export function FlameView() {
  /** @type {import("../lib/hooks.js").ToolState<import("../flame/tree.js").TreeAnswer>} */
  const state = useTool(callFromAddress("call_tree", treeDetail()));
  const tree = useMemo(() => state.answer && buildTree(state.answer), [state.answer]);
  const controls = (
    <>
      <SearchParam label="Search frames" name="search" />
      <SelectParam
        label="From"
        name="direction"
        options={[
          ["top_down", "Thread starts"],
          ["bottom_up", "Leaves"],
        ]}
      />
    </>
  );
  return (
    <Panel title="Flame graph" state={state} controls={controls}>
      {({ unit }) =>
        tree?.root.weight ? <FlameGraph tree={tree} unit={unit} isSettled={!state.isLoading} /> : <NoStacks />
      }
    </Panel>
  );
}
