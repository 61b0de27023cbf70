import { useState } from "preact/hooks";

const FEEDBACK_MS = 1500;

/** @param {{text: () => string, label?: string}} props */
export function CopyButton({ text, label = "Copy" }) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text());
      setCopied(true);
      setTimeout(() => setCopied(false), FEEDBACK_MS);
    } catch {
      // Plain HTTP has no clipboard, and a browser may refuse it.
      prompt("Copy this:", text());
    }
  }
  return (
    <button aria-live="polite" onClick={copy}>
      {isCopied ? "Copied" : label}
    </button>
  );
}

/** @param {{title: string, text: string}} props */
export function CopyBlock({ title, text }) {
  return (
    <figure class="copy-block" aria-label={title}>
      <figcaption>{title}</figcaption>
      <pre>{text}</pre>
      <CopyButton text={() => text} />
    </figure>
  );
}
