// What the browser remembers. Storage may be full or switched off, and the page works without it.

/** @typedef {"localStorage" | "sessionStorage"} Shelf */

// Two servers behind one proxy share an origin.
const prefix = `etwlens:${location.pathname.replace(/\/$/, "")}:`;

/**
 * @param {string} key
 * @param {Shelf} [shelf]
 */
export function recall(key, shelf = "localStorage") {
  try {
    return JSON.parse(window[shelf].getItem(prefix + key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value null forgets
 * @param {Shelf} [shelf]
 */
export function remember(key, value, shelf = "localStorage") {
  try {
    if (value === null) {
      window[shelf].removeItem(prefix + key);
    } else {
      window[shelf].setItem(prefix + key, JSON.stringify(value));
    }
  } catch {
    // It then lasts as long as the page.
  }
}
