// The ways from a function's name to the views of one function.
import { param } from "../lib/address.js";
import { currentView, viewHref, VIEWS } from "../trace/view-links.js";

/** @param {string} name */
const isFunction = (name) => /!(?!\?$|0x)/.test(name);

/** @param {{name: string, views?: string[]}} props */
export function FunctionLinks({ name, views = ["callers", "source", "disassembly"] }) {
  const offered = views.filter((view) => view === "callers" || isFunction(name));
  return (
    <span class="links">
      {offered.map((view) => (
        <a href={viewHref(view, { function: name })} title={name}>
          {VIEWS[view].label}
        </a>
      ))}
    </span>
  );
}

/** @param {{name: string, view?: string}} props */
export function FunctionLink({ name, view = "callers" }) {
  const at = name.indexOf("!") + 1;
  const isHere = view === currentView() && name === param("function");
  const text = (
    <>
      <span class="muted">{name.slice(0, at)}</span>
      {name.slice(at)}
    </>
  );
  return isHere || /^<(root|self)>$/.test(name) ? (
    <span class="function">{text}</span>
  ) : (
    <a class="function" href={viewHref(view, { function: name })} title={name}>
      {text}
    </a>
  );
}
