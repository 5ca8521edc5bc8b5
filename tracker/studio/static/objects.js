/** The list of objects: name, class, colour and visibility, each editable at any time. */

import { act } from "./api.js";
import { button, fill, h, relabel, section, show, textBox } from "./dom.js";
import { bind, keyed } from "./keys.js";
import { percent } from "./outlines.js";

/** @import {Desk} from "./desk.js" */
/** @import {Subject} from "./types.js" */

/** @param {Desk} desk */
export function objectList(desk) {
  /** @type {Map<number, HTMLElement>} Rows are kept, so that typing in one is not disturbed. */
  const rows = new Map();
  const list = h("ul", { class: "objects" });
  const empty = h(
    "p",
    { class: "empty" },
    "Nothing is marked yet. Click an object in the picture.",
  );
  const classes = h("datalist", { id: "classes" });

  async function add() {
    const selected = await act("add_object");
    if (!selected) return;
    desk.set({ selected, tool: "click", tab: "Objects" });
    rows
      .get(selected)
      ?.querySelector(/** @type {"input"} */ (".name"))
      ?.focus();
  }

  desk.onView(
    ({ objects }) => objects.map(({ id, label }) => [id, label]),
    () => {
      const { objects } = desk.view;
      for (const { id } of objects) if (!rows.has(id)) rows.set(id, row(desk, id));
      const wanted = objects.map(({ id }) => /** @type {HTMLElement} */ (rows.get(id)));
      const same = wanted.length === list.children.length && wanted.every((r) => r.parentNode);
      if (!same) fill(list, ...wanted);
      empty.hidden = objects.length > 0;
      const labels = new Set(objects.map(({ label }) => label).filter(Boolean));
      fill(classes, ...[...labels].map((value) => h("option", { value })));
    },
  );
  for (let place = 1; place <= 9; place++) {
    const pick = () => desk.set({ selected: desk.view.objects[place - 1]?.id ?? desk.selected });
    bind(String(place), place === 1 ? "Select the first object (2 the second, …)" : "", pick);
  }
  bind("Delete", "Delete the selected object", () => {
    if (desk.subject) act("delete_object", { object: desk.selected });
  });
  const adder = keyed("A", button("Add object", add, { icon: "plus", class: "wide" }));
  return section("Objects", empty, list, adder, classes);
}

/** @param {Desk} desk @param {number} object */
function row(desk, object) {
  const describe = (/** @type {object} */ values) => act("describe", { object, ...values });
  const colour = h("input", { type: "color", change: () => describe({ colour: colour.value }) });
  const name = textBox("Name", (name) => describe({ name }), { class: "name" });
  const label = textBox("Class", (label) => describe({ label }), {
    class: "label",
    placeholder: "Add a class",
    list: "classes",
  });
  const state = h("span", { class: "state" });
  const eye = button("Hide", toggle, { icon: "eye", bare: true });
  const bin = button("Delete object", () => act("delete_object", { object }), {
    icon: "trash",
    bare: true,
  });
  const select = () => desk.set({ selected: object });
  const attributes = { pointerdown: select, focusin: select };
  const element = h("li", attributes, colour, name, eye, bin, label, state);

  function toggle() {
    const hidden = new Set(desk.hidden);
    if (!hidden.delete(object)) hidden.add(object);
    desk.set({ hidden });
  }

  desk.on(["view", "selected", "hidden"], () => {
    const subject = desk.view.objects.find(({ id }) => id === object);
    if (!subject) return;
    show(colour, subject.colour);
    show(name, subject.name);
    show(label, subject.label);
    name.placeholder = element.ariaLabel = subject.title;
    colour.ariaLabel = `Colour of ${subject.title}`;
    element.style.setProperty("--colour", subject.colour);
    element.ariaCurrent = String(desk.selected === object);
    if (desk.hidden.has(object)) relabel(eye, "Show", "hidden");
    else relabel(eye, "Hide", "eye");
  });
  desk.on(["view", "outlines"], () => {
    const subject = desk.view.objects.find(({ id }) => id === object);
    const [words, tone] = subject ? stateOf(desk, subject) : ["", ""];
    if (state.textContent !== words) state.textContent = words;
    if (state.dataset.tone !== tone) state.dataset.tone = tone;
  });
  return element;
}

/** How an object fares in the frame on screen. @param {Desk} desk @param {Subject} subject */
function stateOf(desk, subject) {
  const outline = desk.outlines.find(({ object }) => object === subject.id);
  if (outline?.marked) return outline.rings.length ? ["marked", "new"] : ["cleared", ""];
  if (subject.approved.some(([first, last]) => first <= desk.frame && desk.frame <= last)) {
    return ["approved", "good"];
  }
  if (!outline) return [subject.marks.length ? "not tracked yet" : "not here", ""];
  const { state, confidence = 0 } = outline;
  if (state === "lost") return ["lost", "bad"];
  if (state === "occluded") return [outline.rings.length ? "partly hidden" : "hidden", "doubt"];
  return [`${percent(confidence)} sure`, confidence < 0.5 ? "doubt" : "good"];
}
