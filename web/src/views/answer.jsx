// The answer of a tool that has no view of its own, which is where that tool's link leads.
import { param } from "../lib/address.js";
import { useTool } from "../lib/hooks.js";
import { callFromAddress, isReadOnly } from "../lib/schemas.js";
import { AnyAnswer } from "../ui/any-answer.jsx";
import { Panel } from "../ui/panel.jsx";
import { Failure } from "../ui/states.jsx";

export function AnswerView() {
  const tool = param("tool") ?? "";
  // Anyone can write a link, so opening one must change nothing.
  const state = useTool(isReadOnly(tool) ? callFromAddress(tool) : null);
  return state.call ? (
    <Panel key={tool} title={tool} state={state}>
      {(answer) => <AnyAnswer answer={answer} mostRows={Infinity} />}
    </Panel>
  ) : (
    <Failure error={new Error(`A link can only run a tool that reads, and “${tool}” is not one.`)} />
  );
}
