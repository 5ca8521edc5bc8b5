/** Drawing the objects on the picture. */

import { corners } from "./pen.js";

/** @import {Desk} from "./desk.js" */
/** @import {Pen} from "./pen.js" */
/** @import {Outline, Point} from "./types.js" */

const FLAW = "#ff3b30";

/** @param {Desk} desk @param {Pen} pen */
export function paintOutlines(desk, pen) {
  if (desk.view.effect && desk.view.frozen === null) return; // live, it shows what is recorded
  const { parts, width } = desk.view.style;
  const shown = desk.outlines.filter((outline) => !desk.hidden.has(outline.object));
  for (const outline of shown) {
    const subject = desk.view.objects.find(({ id }) => id === outline.object);
    const colour = outline.colour ?? subject?.colour;
    if (!colour) continue;
    const selected = outline.object === desk.selected;
    const rings = (selected && desk.trial) || outline.rings;
    const tinted = parts.includes("tint") && !outline.closed?.includes(false);
    pen.shape(rings, colour, {
      tint: tinted ? (selected ? 0.28 : 0.18) : 0,
      width: width ? width * pen.toScreen.d : selected || outline.colour ? 2.25 : 1.5,
      closed: outline.closed,
    });
    const box = outline.predicted ? boxRing(outline.predicted) : [];
    pen.shape([box], colour, { dashed: true, width: 1.5 });
    pen.shape(outline.flaws ?? [], FLAW, { tint: 0.5, width: 3 });
    const caption = outline.caption ?? captionOf(outline, subject?.title ?? "", parts);
    if (caption) pen.tag([...rings.flat(), ...box], caption, colour);
  }
  if (desk.tool !== "click" || desk.playing) return;
  for (const point of desk.outline?.on ?? []) pen.click(point, true);
  for (const point of desk.outline?.off ?? []) pen.click(point, false);
}

/** @param {Outline} outline @param {string} title @param {string[]} parts */
function captionOf({ confidence }, title, parts) {
  const sure = parts.includes("confidence") && confidence != null && percent(confidence);
  return [parts.includes("name") && title, sure].filter(Boolean).join(" ");
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

/** @param {number[]} box @returns {Point[]} */
function boxRing([x, y, width, height]) {
  return corners([x, y], [x + width, y + height]);
}
