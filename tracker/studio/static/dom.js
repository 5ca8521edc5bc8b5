/** Making elements. Text is only ever set as text, so a name cannot become markup. */

import { icon } from "./icons.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, unknown>} [attributes] Functions become listeners: `click`, `input`.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, (event) => value(event));
    else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @param {string} label Its name, which a `bare` button shows only as a tip.
 * @param {() => unknown} act
 * @param {{icon?: string, bare?: boolean, class?: string, tip?: string}} [looks]
 */
export function button(label, act, looks = {}) {
  const attributes = {
    type: "button",
    class: [looks.class, looks.bare && "bare"].filter(Boolean).join(" "),
    title: looks.tip ?? (looks.bare && label),
    "aria-label": looks.bare && label,
    /** @param {MouseEvent} event */
    click(event) {
      // After a click with the mouse, Space and Enter should be the page's shortcuts again.
      if (event.detail) element.blur();
      act();
    },
  };
  const text = !looks.bare && h("span", {}, label);
  const element = h("button", attributes, looks.icon && icon(looks.icon), text);
  return element;
}

/** Change what a `button` says. @param {HTMLElement} element @param {string} label @param {string} [picture] */
export function relabel(element, label, picture) {
  const text = element.querySelector("span");
  if ((text?.textContent ?? element.ariaLabel) === label) return;
  if (text) text.textContent = label;
  else element.title = element.ariaLabel = label;
  if (picture) element.querySelector("svg")?.replaceWith(icon(picture));
}

/** @param {HTMLElement} element @param {boolean} on */
export function press(element, on) {
  element.ariaPressed = String(on);
}

/**
 * A box that reports its text when the user leaves it or presses Enter.
 * @param {string} label @param {(text: string) => unknown} commit @param {Record<string, unknown>} [more]
 */
export function textBox(label, commit, more = {}) {
  const input = h("input", {
    type: "text",
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
    change: () => commit(input.value),
    keydown: (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && input.blur(),
    ...more,
  });
  return input;
}

/** Show a value, unless the user is typing there. @param {HTMLInputElement | HTMLSelectElement} input @param {string} value */
export function show(input, value) {
  if (document.activeElement !== input && input.value !== value) input.value = value;
}

/** @param {string} label @param {[string, string][]} choices Values and their words. @param {(value: string) => unknown} commit */
export function menu(label, choices, commit) {
  const options = choices.map(([value, words]) => h("option", { value }, words));
  const select = h("select", { "aria-label": label, change: () => commit(select.value) });
  // After a choice with the mouse, the keys should be the page's shortcuts again.
  select.onpointerdown = () =>
    select.addEventListener("change", () => select.blur(), { once: true });
  fill(select, ...options);
  return select;
}

/** @param {string} label @param {...Child} controls */
export function field(label, ...controls) {
  return h("label", { class: "field" }, h("span", {}, label), ...controls);
}

/** @param {string} title @param {...Child} children */
export function section(title, ...children) {
  return h("section", {}, h("h2", {}, title), ...children);
}

/** @param {string} title @param {...Child} children */
export function dialog(title, ...children) {
  const close = button("Close", () => element.close(), { icon: "close", bare: true });
  const heading = h("header", {}, h("h1", {}, title), close);
  const attributes = { "aria-label": title, close: () => element.remove() };
  const element = h("dialog", attributes, heading, ...children);
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Ask for one line of text until `accept` takes it without throwing.
 * @param {string} title @param {string} label @param {string} example
 * @param {(text: string) => Promise<unknown>} accept
 */
export function askFor(title, label, example, accept) {
  const input = h("input", { type: "text", placeholder: example, required: true, autofocus: true });
  const problem = h("p", { class: "problem", role: "alert" });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    accept(input.value).then(
      () => box.close(),
      (error) => (problem.textContent = error.message),
    );
  }
  const okay = h("button", { class: "primary" }, "OK");
  const box = dialog(title, h("form", { submit }, field(label, input), problem, okay));
}

/** @param {number} number @param {string} noun @param {string} [plural] */
export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}
