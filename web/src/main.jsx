import { render } from "preact";

import { App } from "./app.jsx";
import { resumeSession } from "./lib/session.js";

// A file dropped beside the target would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (/** @type {DragEvent} */ (event).dataTransfer?.types.includes("Files")) {
      event.preventDefault();
    }
  });
}

resumeSession();
render(<App />, /** @type {HTMLElement} */ (document.getElementById("app")));
