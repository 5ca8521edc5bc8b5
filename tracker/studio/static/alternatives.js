/** Small pictures of the other things that a click may have meant. */

import { act } from "./api.js";
import { button, fill, h, press } from "./dom.js";
import { bind } from "./keys.js";
import { Pen } from "./pen.js";

/** @import {Desk} from "./desk.js" */
/** @import {Point} from "./types.js" */

const SIDE = 88;

/** @param {Desk} desk */
export function alternatives(desk) {
  const strip = h("div", { class: "alternatives", role: "group", "aria-label": "Alternatives" });
  const choose = (/** @type {number} */ index) => act("choose", { ...desk.target, index });
  bind("Y", "The next alternative for a click", () => {
    const { alternatives, chosen = 0 } = desk.outline ?? {};
    if (alternatives?.length) choose((chosen + 1) % alternatives.length);
  });
  desk.on(["outlines", "selected", "tool", "preview"], () => {
    const offered = (desk.tool === "click" && !desk.preview && desk.outline?.alternatives) || [];
    if (strip.hidden && offered.length < 2) return;
    strip.hidden = offered.length < 2;
    desk.set({ trial: null });
    const choices = offered.map((rings, index) => {
      const choice = button(`Alternative ${index + 1}`, () => choose(index), { bare: true });
      choice.append(thumbnail(desk, rings, offered.flat(2)));
      choice.onpointerenter = () => desk.set({ trial: rings });
      choice.onpointerleave = () => desk.set({ trial: null });
      press(choice, index === desk.outline?.chosen);
      return choice;
    });
    fill(strip, h("h2", {}, "Did you mean"), ...choices);
  });
  return strip;
}

/** @param {Desk} desk @param {Point[][]} rings @param {Point[]} extent What it must take in. */
function thumbnail(desk, rings, extent) {
  const canvas = h("canvas", { width: SIDE * devicePixelRatio, height: SIDE * devicePixelRatio });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = extent.map((point) => point[axis]).sort((a, b) => a - b);
    return [values[0], values[values.length - 1]];
  });
  const toScreen = new DOMMatrix()
    .translate(SIDE / 2, SIDE / 2)
    .scale(desk.mirrored ? -1 : 1, 1)
    .scale((0.9 * SIDE) / Math.max(right - left, bottom - top, 1))
    .translate(-(left + right) / 2, -(top + bottom) / 2);
  context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(toScreen));
  if (desk.picture) context.drawImage(desk.picture, 0, 0, ...desk.size);
  context.setTransform(new DOMMatrix().scale(devicePixelRatio));
  new Pen(context, toScreen).shape(rings, desk.subject?.colour ?? "#fff", { tint: 0.6, width: 1 });
  return canvas;
}
