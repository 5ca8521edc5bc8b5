/** Zones, lines, a scale and a ground plane, drawn on the picture. */

import { act, send } from "./api.js";
import { askFor, button, fill, h, press, section, textBox } from "./dom.js";
import { icon } from "./icons.js";
import { corners } from "./pen.js";

/** @import {Desk} from "./desk.js" */
/** @import {Pen} from "./pen.js" */
/** @import {Stage, Tool} from "./stage.js" */
/** @import {Drawing, Point} from "./types.js" */

/** @type {Record<string, {title: string, about: string, colour: string, question?: [string, string]}>} */
const KINDS = {
  zone: { title: "Zone", about: "Time inside, entries and first arrival", colour: "#c4a7ff" },
  line: { title: "Line", about: "Crossings in each direction", colour: "#ffd166" },
  scale: {
    title: "Scale",
    about: "Real units, from a known length",
    colour: "#ffffff",
    question: ["Its true length", "1.5 m"],
  },
  plane: {
    title: "Ground plane",
    about: "True speeds in perspective",
    colour: "#7ee2b8",
    question: ["The lengths of its first and second sides", "10 x 4 m"],
  },
};

const CLOSING = 10; // screen pixels from a corner, within which a click ends a zone

/** @param {Desk} desk @param {Stage} stage */
export function measurePanel(desk, stage) {
  const cards = Object.entries(KINDS).map(([kind, { title, about }]) => {
    stage.tools[kind] = drawingTool(desk, stage, kind);
    const card = button(title, () => desk.set({ tool: kind }), { icon: kind, class: "card" });
    card.append(h("small", {}, about));
    desk.on(["tool"], () => press(card, desk.tool === kind));
    return card;
  });
  const list = h("ul", { class: "drawings" });
  const drawn = section("On the picture", list);
  desk.onView(
    (view) => view.drawings,
    () => {
      drawn.hidden = !desk.view.drawings.length;
      fill(list, ...desk.view.drawings.map(row));
    },
  );
  stage.painters.push((pen) => {
    if (desk.tab !== "Objects") for (const drawing of desk.view.drawings) paint(pen, drawing);
  });
  const onward = button("Tables and plots", () => desk.set({ tab: "Export", tool: "" }), {
    icon: "download",
    class: "primary wide",
  });
  return h(
    "div",
    {},
    h("div", { class: "scroll" }, section("Draw", h("div", { class: "stack" }, ...cards)), drawn),
    h("div", { class: "action" }, onward),
  );
}

/** @param {Drawing} drawing @param {number} index */
function row({ kind, name, size }, index) {
  const { title, question } = KINDS[kind];
  const change = (/** @type {object} */ values) => act("change_drawing", { index, ...values });
  const text = question
    ? textBox(question[0], (size) => change({ size }), { value: size })
    : textBox(`Name of the ${kind}`, (name) => change({ name }), { value: name });
  const bin = button(`Delete the ${title.toLowerCase()}`, () => act("erase_drawing", { index }), {
    icon: "trash",
    bare: true,
  });
  return h("li", {}, icon(kind), text, bin);
}

/** @param {Pen} pen @param {Drawing} drawing */
function paint(pen, { kind, name, points, size }) {
  const { colour } = KINDS[kind];
  pen.shape([points], "#00000088", { width: 4 });
  pen.shape([points], colour, { tint: 0.16 });
  if (kind === "plane") pen.line(points.slice(0, 2), colour, 5);
  for (const point of points) pen.dot(point, 3.5, colour);
  if (name || size) pen.tag(points, name || size, colour);
}

/** @param {Desk} desk @param {Stage} stage @param {string} kind @returns {Tool} */
function drawingTool(desk, stage, kind) {
  /** @type {Point[]} The corners that have been clicked so far. */
  let clicked = [];
  desk.on(["tool"], () => (clicked = []));
  const needed = { line: 2, scale: 2, plane: 4 }[kind] ?? Infinity;
  /** @param {Point} from @param {Point} to */
  const dragged = (from, to) => (needed === 2 ? [from, to] : corners(from, to));

  /** @param {Point[]} points */
  function finish(points) {
    clicked = [];
    const { title, question } = KINDS[kind];
    const drawn = { kind, points, frame: desk.frame };
    if (question) askFor(title, ...question, (size) => send("draw", { ...drawn, size }));
    else act("draw", drawn);
  }

  return {
    release({ from, to, moved }) {
      const ends = [clicked[0], clicked[clicked.length - 1]];
      if (moved && !clicked.length) finish(dragged(from, to));
      else if (clicked.length > 2 && ends.some((end) => stage.apart(end, to) < CLOSING)) {
        finish(clicked);
      } else if (clicked.push(to) === needed) finish(clicked);
    },
    paint(pen, stroke) {
      const loose = stage.pointer && clicked.length ? [...clicked, stage.pointer] : clicked;
      const points = stroke?.moved && !clicked.length ? dragged(stroke.from, stroke.to) : loose;
      paint(pen, { kind, points, name: "", size: "" });
    },
  };
}
