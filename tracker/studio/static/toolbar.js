/** The bar of marking tools, and the line that says what to do with the one in hand. */

import { act } from "./api.js";
import { button, h, press } from "./dom.js";
import { bind, keyed } from "./keys.js";

/** @import {Desk} from "./desk.js" */

const TOOLS = [
  ["click", "Select", "V", "Click the object, or drag a box round it"],
  ["loop", "Loop", "L", "Draw round a part"],
  ["brush", "Brush", "B", "Paint a part"],
  ["points", "Points", "P", "Move the control points"],
  ["tidy", "Tidy", "T", "Delete a piece, or fill a hole"],
];

/** @type {Record<string, string>} */
const HINTS = {
  click: "Click what is missing. Right-click what does not belong.",
  loop: "Draw round a part to add it. Hold Alt to take it away.",
  brush: "Paint to add. Hold Alt to erase. [ and ] change the size.",
  points: "Drag a point. Click to add one, right-click to delete one. Zoom in for more.",
  tidy: "Click a stray piece to delete it, or a hole to fill it.",
  zone: "Drag a rectangle, or click each corner and then the first again.",
  line: "Drag across the path, to count crossings.",
  scale: "Drag along something whose length you know.",
  plane: "Click the four corners of a rectangle on the ground, going round it.",
  sketch: "Draw the shape to look for, at about its size. Several strokes are fine.",
};

const LEAST_BRUSH = 2;
const MOST_BRUSH = 120;

/** @param {Desk} desk */
export function toolbar(desk) {
  const tools = TOOLS.map(([tool, label, key, tip]) => {
    const choose = () => desk.set({ tool, tab: "Objects" });
    const element = keyed(key, button(label, choose, { icon: tool, tip }));
    desk.on(["tool"], () => press(element, desk.tool === tool));
    return element;
  });
  const signs = [true, false].map((adding) => {
    const looks = adding
      ? { icon: "plus", tip: "Tools add to the outline" }
      : { icon: "minus", tip: "Tools take from the outline", class: "negative" };
    const element = button(adding ? "Add" : "Remove", () => desk.set({ adding }), looks);
    desk.on(["adding"], () => press(element, desk.adding === adding));
    return element;
  });
  const clear = button("Clear", () => act("clear", desk.target), {
    icon: "close",
    tip: "Start this outline again, in this frame",
  });
  desk.on(["outlines", "selected"], () => (clear.disabled = !desk.outline?.rings.length));
  desk.on(["selected"], () => desk.set({ adding: true }));

  /** @param {number} factor */
  function resize(factor) {
    desk.set({ brush: Math.min(Math.max(desk.brush * factor, LEAST_BRUSH), MOST_BRUSH) });
  }
  bind("E", "Switch between adding and removing", () => desk.set({ adding: !desk.adding }));
  bind("[", "Smaller brush", () => resize(0.8));
  bind("]", "Larger brush", () => resize(1.25));
  const attributes = { class: "toolbar", role: "toolbar", "aria-label": "Marking tools" };
  return h("nav", attributes, ...tools, h("hr"), ...signs, h("hr"), keyed("C", clear));
}

/** @param {Desk} desk */
export function hintLine(desk) {
  const line = h("p", { class: "hint" });
  desk.on(["view", "tool", "outlines", "selected", "adding", "preview", "tab", "loading"], () => {
    const loading =
      desk.loading && (desk.preview ? "Making the preview…" : "Fetching the picture…");
    const hint = desk.view.status || loading || hintFor(desk);
    if (line.textContent !== hint) line.textContent = hint;
    line.classList.toggle("waiting", Boolean(desk.view.status || loading));
  });
  return line;
}

/** @param {Desk} desk */
function hintFor(desk) {
  if (desk.preview) return "This is how the frame will look. Play, or scrub, to see the others.";
  if (desk.view.task?.frame != null) return "You can look at other frames, and go on marking.";
  if (desk.tab === "Export") return "Choose what to make.";
  if (desk.tab === "Measure" && !desk.tool) return "Choose what to draw.";
  if (desk.tool !== "click") return HINTS[desk.tool] ?? "";
  if (desk.view.frozen === null && desk.outlines.length)
    return "Click the picture to freeze and change it.";
  if (desk.view.found?.length) return "Click an object to look for something else.";
  if (desk.view.kind === "video" && desk.outline?.state === "lost") {
    return `${desk.subject?.title} is lost here. Click it if you see it, or else press Absent.`;
  }
  if (desk.view.tracked && desk.outline?.marked && !desk.outline.rings.length) {
    return "Click it, or drag a box round it. If it is not here, press Absent.";
  }
  if (!desk.outline?.rings.length) {
    return `Click ${desk.subject?.name || "an object"}, or drag a box round it.`;
  }
  if (!desk.adding) return "Click what does not belong.";
  return desk.view.kind === "pictures"
    ? HINTS.click
    : `${HINTS.click} For another object, press Add object.`;
}
