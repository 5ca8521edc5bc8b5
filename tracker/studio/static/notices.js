/** Messages that appear over the page. */

import { button, h } from "./dom.js";

const READING_MS_A_LETTER = 70;
const LEAST_MS = 4000;
const MOST_SHOWN = 3;

/**
 * An error stays until it is dismissed; other news leaves once there has been time to read it.
 * @param {string} text @param {{error?: boolean, action?: [string, () => unknown]}} [options]
 */
export function notify(text, { error = false, action } = {}) {
  const list = /** @type {HTMLElement} */ (document.getElementById("notices"));
  /** @type {HTMLElement} */
  const notice = h(
    "div",
    { class: error ? "notice error" : "notice", role: error ? "alert" : "status" },
    h("p", {}, text),
    action && button(action[0], action[1]),
    button("Dismiss", () => notice.remove(), { icon: "close", bare: true }),
  );
  const others = [...list.children].filter((other) => other.firstChild?.textContent !== text);
  list.replaceChildren(...others.slice(1 - MOST_SHOWN), notice);
  const stay = Math.max(LEAST_MS, READING_MS_A_LETTER * text.length);
  if (!error && !action) setTimeout(() => notice.remove(), stay);
}

/** An error is out of date once the user has gone on to something that works. */
export function clearErrors() {
  for (const notice of document.querySelectorAll(".notice.error")) notice.remove();
}
