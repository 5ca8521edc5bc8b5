/** The tools that change the selected object's outline. The server does all of the geometry. */

import { act, ask, complain } from "./api.js";
import { corners } from "./pen.js";

/** @import {Desk} from "./desk.js" */
/** @import {Stage, Stroke, Tool} from "./stage.js" */
/** @import {Point} from "./types.js" */

const GRAB = 10; // screen pixels within which a press takes a control point
const REACH = 16; // screen pixels along the outline over which neighbours follow a drag
const HANDLE_GAP = 11; // screen pixels; control points that are closer show when zoomed in

/** @param {Desk} desk @param {Stage} stage */
export function addMarkingTools(desk, stage) {
  /** @type {Set<Stroke>} Strokes that stay on screen until the server has answered them. */
  const unanswered = new Set();
  /** @type {Promise<unknown>} */
  let creating = Promise.resolve();

  /** @param {string} name @param {Stroke} stroke @param {object} values */
  async function mark(name, stroke, values) {
    const { frame } = desk;
    unanswered.add(stroke);
    stage.element.ariaBusy = "true";
    await creating; // so that two quick clicks on an empty picture make one object
    const before = desk.selected;
    const answer = act(name, { frame, object: before, ...values }).then((object) => {
      if (object && object !== before) desk.set({ selected: object });
    });
    if (desk.selected === null) creating = answer;
    await answer;
    unanswered.delete(stroke);
    stage.element.ariaBusy = String(unanswered.size > 0);
    stage.redraw();
  }

  /** @param {Stroke} stroke */
  const ink = (stroke) => (stroke.adding ? (desk.subject?.colour ?? "#ffffff") : "#ff5c5c");
  /** @param {Stroke | null} stroke */
  const visible = (stroke) => [...unanswered, ...(stroke ? [stroke] : [])];

  /** @type {Tool} */
  const click = {
    release(stroke) {
      const { from, to, adding } = stroke;
      if (stroke.moved) mark("box", stroke, { corners: [from, to], adding });
      else mark("click", stroke, { point: from, adding, taking: stroke.shifted });
    },
    paint(pen, current) {
      for (const stroke of visible(current)) {
        if (!stroke.moved) pen.click(stroke.from, stroke.adding);
        else pen.shape([corners(stroke.from, stroke.to)], ink(stroke), { dashed: true, tint: 0.1 });
      }
    },
  };

  /** @type {Tool} */
  const loop = {
    release(stroke) {
      if (stroke.moved) mark("loop", stroke, { points: stroke.points, adding: stroke.adding });
    },
    paint(pen, current) {
      for (const stroke of visible(current)) pen.shape([stroke.points], ink(stroke), { tint: 0.2 });
    },
  };

  /** @type {Tool} */
  const brush = {
    release(stroke) {
      const { points, adding } = stroke;
      mark("brush", stroke, { points, radius: desk.brush / stage.scale, adding });
    },
    paint(pen, current) {
      for (const stroke of visible(current)) {
        pen.line([stroke.from, ...stroke.points], `${ink(stroke)}88`, 2 * desk.brush);
      }
      if (stage.pointer) pen.dot(stage.pointer, desk.brush, "#fff2", "#fff");
    },
  };

  /** @type {Tool} */
  const tidy = {
    release: (stroke) => stroke.moved || mark("tidy", stroke, { point: stroke.from }),
  };

  Object.assign(stage.tools, { click, loop, brush, tidy, points: pointsTool(desk, stage, mark) });
}

/**
 * @param {Desk} desk @param {Stage} stage
 * @param {(name: string, stroke: Stroke, values: object) => Promise<void>} mark
 * @returns {Tool}
 */
function pointsTool(desk, stage, mark) {
  /** @typedef {{id: number, at: Point}} Handle */
  /** @type {Handle[]} */
  let handles = [];
  /** @type {Handle | undefined} */
  let held;
  /** @type {Point | undefined} The point that was last added, which is shown however crowded. */
  let added;
  let [asking, asked] = [false, 0];

  desk.on(["tool", "outlines", "selected", "playing"], async () => {
    const mine = ++asked;
    const wanted = desk.tool === "points" && desk.outline && !desk.playing;
    const found = wanted ? await ask("handles", desk.target).catch(complain) : [];
    if (mine !== asked) return;
    handles = found ?? [];
    if (!stage.stroke) desk.set({ trial: null });
    stage.redraw();
  });

  /** @param {Point | null | undefined} point @param {Handle[]} among */
  function nearest(point, among) {
    if (!point) return undefined;
    const close = among.filter(({ at }) => stage.apart(at, point) < GRAB);
    return close.sort((a, b) => stage.apart(a.at, point) - stage.apart(b.at, point))[0];
  }

  function shown() {
    const newest = nearest(added, handles);
    /** @type {Handle[]} */
    const kept = [];
    for (const handle of handles) {
      const last = kept.at(-1);
      if (!last || handle === newest || stage.apart(last.at, handle.at) >= HANDLE_GAP) {
        kept.push(handle);
      }
    }
    return kept;
  }

  /** @param {Stroke} stroke */
  const move = (stroke) => ({ id: held?.id, point: stroke.to, reach: REACH / stage.scale });

  return {
    press(stroke) {
      held = nearest(stroke.from, shown());
    },
    async drag(stroke) {
      if (!held || asking) return;
      asking = true;
      const sent = stroke.to;
      const trial = await ask("dragged", { ...desk.target, ...move(stroke) }).catch(complain);
      asking = false;
      if (stage.stroke !== stroke) return;
      desk.set({ trial });
      if (stroke.to !== sent) this.drag?.(stroke);
    },
    async release(stroke) {
      if (held && stroke.moved) await mark("move_point", stroke, move(stroke));
      else if (held && !stroke.adding) await mark("delete_point", stroke, { id: held.id });
      else if (!held && !stroke.moved && stroke.adding) {
        added = stroke.from;
        await mark("add_point", stroke, { point: added });
      }
      held = undefined;
    },
    paint(pen, stroke) {
      if (held && stroke?.moved) return pen.dot(stroke.to, 5.5, "#fff");
      if (desk.trial) return;
      const all = shown();
      const under = nearest(stage.pointer, all);
      for (const handle of all) pen.dot(handle.at, handle === under ? 5.5 : 3, "#fff");
    },
  };
}
