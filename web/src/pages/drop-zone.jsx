import { useEffect, useRef, useState } from "preact/hooks";

import { formatBytes } from "../lib/format.js";
import { dismissUpload, uploadFiles, uploads } from "../lib/uploads.js";

/** @param {{upload: import("../lib/uploads.js").Upload, sent: number, error?: Error}} props */
function UploadRow({ upload, sent, error }) {
  const { name, size } = upload.file;
  return (
    <div class={`notice ${error ? "bad" : ""}`} role={error ? "alert" : undefined}>
      <strong>{name}</strong>
      {!error && <progress aria-label={`Upload of ${name}`} max={size} value={sent} />}
      <span>{error?.message ?? (sent < size ? `${formatBytes(sent)} of ${formatBytes(size)}` : "Storing…")}</span>
      <button onClick={() => dismissUpload(upload)}>{error ? "Dismiss" : "Cancel"}</button>
    </div>
  );
}

/** The whole window takes a drop. */
export function DropZone() {
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const privacy = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [isOver, setOver] = useState(false);
  /** @param {FileList | null | undefined} files */
  const send = (files) => uploadFiles([...(files ?? [])], privacy.current?.checked ?? false);

  useEffect(() => {
    const control = new AbortController();
    const options = { signal: control.signal };
    addEventListener("dragover", (event) => setOver(event.dataTransfer?.types.includes("Files") ?? false), options);
    addEventListener("dragleave", () => setOver(false), options);
    /** @param {DragEvent} event */
    const drop = (event) => {
      setOver(false);
      send(event.dataTransfer?.files);
    };
    addEventListener("drop", drop, options);
    return () => control.abort();
  }, []);

  /** @param {{currentTarget: HTMLInputElement}} event */
  function pick({ currentTarget }) {
    send(currentTarget.files);
    currentTarget.value = "";
  }

  return (
    <section aria-label="Upload">
      <div class={`drop-zone ${isOver ? "is-over" : ""}`}>
        <div>
          <strong>Drop a trace here</strong>
          <p class="muted">An .etl file, or an archive that holds one and its symbols.</p>
        </div>
        <label class="check">
          <input ref={privacy} type="checkbox" />
          Keep it private
        </label>
        <button class="primary" onClick={() => picker.current?.click()}>
          Choose a file
        </button>
        <input ref={picker} type="file" multiple hidden onChange={pick} />
      </div>
      {uploads.value.map((upload) => (
        <UploadRow upload={upload} sent={upload.sent} error={upload.error} />
      ))}
    </section>
  );
}
