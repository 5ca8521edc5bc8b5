/** Keyboard shortcuts, and the list of them that the page shows. */

import { dialog, h } from "./dom.js";

/** @type {Map<string, {does: string, act: () => unknown}>} */
const shortcuts = new Map();

/** @type {Record<string, string>} */
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", Backspace: "Delete" };

const GESTURES = [
  ["Right-click, Alt", "Take away instead of adding"],
  ["Click", "Select another object by its outline"],
  ["Shift+click", "Take a part from another object"],
  ["Wheel", "Zoom the picture or the timeline"],
  ["Right-drag", "Move the picture"],
  ["Shift+drag", "Choose a span on the timeline"],
];

/** @param {string} key Such as `A`, `Shift+N` or `Ctrl+Z`. @param {string} does @param {() => unknown} act */
export function bind(key, does, act) {
  shortcuts.set(key, { does, act });
}

/** A key that presses a button, and is named in its tip. @param {string} key @param {HTMLButtonElement} button */
export function keyed(key, button) {
  const does = button.title || button.textContent || "";
  bind(key, does, () => button.hidden || button.click());
  button.title = `${does} (${key})`;
  return button;
}

export function unbindAll() {
  shortcuts.clear();
}

export function listShortcuts() {
  const rows = [...[...shortcuts].map(([key, { does }]) => [key, does]), ...GESTURES];
  const items = rows
    .filter(([, does]) => does)
    .map(([key, does]) => h("div", {}, h("dt", {}, does), h("dd", {}, h("kbd", {}, key))));
  dialog("Keyboard and mouse", h("dl", { class: "shortcuts" }, ...items));
}

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.closest("input:not([type=checkbox], [type=color]), select, dialog")) return;
  if (target.closest("button, a, input, summary") && [" ", "Enter"].includes(event.key)) return;
  const name = NAMES[event.key] ?? (event.key.length > 1 ? event.key : event.key.toUpperCase());
  const shifted = event.shiftKey && /^[A-Z←→]/.test(name); // not the Shift that types "?"
  const key = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${name}`;
  const shortcut = event.altKey ? undefined : shortcuts.get(key);
  if (!shortcut) return;
  event.preventDefault();
  shortcut.act();
});
