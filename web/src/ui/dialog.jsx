import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

/** @typedef {import("preact").ComponentChildren} Children */

/**
 * The browser's own modal keeps the focus inside, closes on Escape and gives the focus back.
 * @param {{title: string, onClose: () => void, children: (close: () => void) => Children}} props
 */
function Dialog({ title, onClose, children }) {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const titleId = useId();
  useLayoutEffect(() => element.current?.showModal(), []);
  const close = () => element.current?.close();
  return (
    <dialog ref={element} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children(close)}
      <button class="quiet close" aria-label="Close" onClick={close}>
        ×
      </button>
    </dialog>
  );
}

/** @param {{label: Children, title: string, class?: string, children: (close: () => void) => Children}} props */
export function DialogButton({ label, title, class: className, children }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button class={className} aria-haspopup="dialog" title={title} onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          {children}
        </Dialog>
      )}
    </>
  );
}
