// Uploads go on while the user looks at other pages.
import { signal } from "@preact/signals";

import { address, go, hrefTo } from "./address.js";
import { uploadTrace } from "./server.js";

/** @typedef {{file: File, control: AbortController, sent: number, error?: Error}} Upload */

export const uploads = signal(/** @type {Upload[]} */ ([]));
export const finishedUploads = signal(0);

const announce = () => (uploads.value = [...uploads.value]);

/** @param {Upload} upload */
export function dismissUpload(upload) {
  upload.control.abort();
  uploads.value = uploads.value.filter((other) => other !== upload);
}

/**
 * One at a time, which leaves the browser's few connections to the views. A lone file opens when it has arrived.
 * @param {File[]} files
 * @param {boolean} isPrivate
 */
export async function uploadFiles(files, isPrivate) {
  /** @type {Upload[]} */
  const batch = files.map((file) => ({ file, control: new AbortController(), sent: 0 }));
  uploads.value = [...uploads.value, ...batch];
  for (const upload of batch) {
    if (upload.control.signal.aborted) {
      continue;
    }
    /** @param {number} sent */
    const onProgress = (sent) => {
      upload.sent = sent;
      announce();
    };
    try {
      const { traceId } = await uploadTrace(upload.file, { isPrivate, signal: upload.control.signal, onProgress });
      dismissUpload(upload);
      finishedUploads.value++;
      if (batch.length === 1 && address.value.page === "") {
        go(hrefTo("trace", { path: traceId }));
      }
    } catch (error) {
      upload.error = /** @type {Error} */ (error);
      announce();
    }
  }
}

addEventListener("beforeunload", (event) => {
  if (uploads.value.some((upload) => !upload.error)) {
    event.preventDefault();
  }
});
