// Controls whose value is a parameter of the address.
import { useLayoutEffect, useRef } from "preact/hooks";

import { address, change, param } from "../lib/address.js";

/**
 * Text that counts once Enter is pressed or the focus leaves. What is being typed survives a redraw.
 * @param {{label: string, value: string, onCommit: (text: string) => void, placeholder?: string, class?: string,
 *   type?: "text" | "number", list?: string}} props
 */
export function TextField({ label, value, onCommit, type = "text", class: className, ...rest }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  useLayoutEffect(() => {
    if (input.current) {
      input.current.value = value;
    }
  }, [value]);
  /** @param {{currentTarget: HTMLInputElement}} event */
  const commit = ({ currentTarget }) => currentTarget.reportValidity() && onCommit(currentTarget.value.trim());
  return (
    <label class={`field ${className ?? ""}`}>
      <span>{label}</span>
      {type === "number" ? (
        <input ref={input} type="number" min="0" step="any" onChange={commit} {...rest} />
      ) : (
        <input ref={input} type="text" spellcheck={false} onChange={commit} {...rest} />
      )}
    </label>
  );
}

/** @param {{label: string, name: string, placeholder?: string, class?: string, list?: string}} props */
export function TextParam({ name, ...rest }) {
  return <TextField value={param(name) ?? ""} onCommit={(text) => change({ [name]: text })} {...rest} />;
}

/**
 * Items are split by semicolons, since function names hold commas and spaces.
 * @param {{label: string, name: string, placeholder?: string}} props
 */
export function ListParam({ name, ...rest }) {
  const value = address.value.params.getAll(name).join("; ");
  return <TextField value={value} onCommit={(text) => change({ [name]: text.split(/\s*;\s*/) })} {...rest} />;
}

/**
 * Follows every key.
 * @param {{label: string, name: string}} props
 */
export function SearchParam({ label, name }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      value={param(name) ?? ""}
      onInput={(event) => change({ [name]: event.currentTarget.value }, { replace: param(name) !== undefined })}
    />
  );
}

/** @typedef {[value: string, label: string]} Option */

/** @param {{label: string, value: string, options: Option[], onChange: (value: string) => void}} props */
export function Select({ label, value, options, onChange }) {
  /** @type {Option[]} */
  const shown = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  return (
    <label class="field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {shown.map(([each, text]) => (
          <option value={each}>{text}</option>
        ))}
      </select>
    </label>
  );
}

/**
 * The first option is the default.
 * @param {{label: string, name: string, options: Option[]}} props
 */
export function SelectParam({ label, name, options }) {
  const fallback = options[0][0];
  /** @param {string} value */
  const choose = (value) => change({ [name]: value === fallback ? null : value });
  return <Select label={label} value={param(name) ?? fallback} options={options} onChange={choose} />;
}

/** @param {{label: string, name: string}} props */
export function CheckParam({ label, name }) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={param(name) === "true"}
        onChange={(event) => change({ [name]: event.currentTarget.checked || null })}
      />
      {label}
    </label>
  );
}

/**
 * Handles a form in the page, and gives `submit` its fields.
 * @param {(fields: Record<string, string>) => void} submit
 */
export const onForm = (submit) => (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const data = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
  submit(Object.fromEntries([...data].map(([name, value]) => [name, String(value).replaceAll("\r\n", "\n")])));
};
