/** A form made from the server's description of some settings. */

import { ask, complain } from "./api.js";
import { field, fill, h, menu, textBox } from "./dom.js";

/** @import {Field} from "./types.js" */

/** @typedef {Record<string, string | boolean>} Values Empty text leaves a setting to its default. */

/** @param {Field[]} fields @param {Values} values They are changed in place. @param {() => void} changed */
export function form(fields, values, changed) {
  return fields.map(({ name, label, type, hint, choices = [] }) => {
    const set = (/** @type {string | boolean} */ value) => {
      values[name] = value;
      changed();
    };
    if (type === "flag") {
      const attributes = { type: "checkbox", checked: Boolean(values[name]) };
      const box = h("input", { ...attributes, change: () => set(box.checked) });
      return h("label", { class: "flag", title: hint }, box, label);
    }
    const input =
      type === "choice"
        ? menu(label, choices.map(worded), set)
        : textBox(label, set, { placeholder: hint, inputmode: type === "number" && "decimal" });
    if (values[name]) input.value = String(values[name]);
    return field(label, input, type === "backdrop" && suggestions(input));
  });
}

/** @param {string} choice @returns {[string, string]} */
function worded(choice) {
  return [choice, choice || "automatic"];
}

/** Colours, and the folder's pictures and videos. @param {HTMLElement} input */
function suggestions(input) {
  const list = h("datalist", { id: "backdrops" });
  input.setAttribute("list", list.id);
  ask("files", { path: "" }).then((/** @type {import("./home.js").Listing} */ { entries }) => {
    const files = entries.filter(({ kind }) => kind === "video" || kind === "picture");
    const values = ["white", "black", "green", ...files.map(({ path }) => path)];
    fill(list, ...values.map((value) => h("option", { value })));
  }, complain);
  return list;
}
