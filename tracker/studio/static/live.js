/** The screen for a camera or a stream: marking, following, effects and recording as it happens. */

import { alternatives } from "./alternatives.js";
import { act, ask, complain, request } from "./api.js";
import { exchange, takeOverCamera } from "./camera.js";
import { button, count, field, h, menu, press, relabel, section, show } from "./dom.js";
import { bind, keyed } from "./keys.js";
import { objectList } from "./objects.js";
import { downloadList, markingStage, shell } from "./shell.js";

/** @import {Desk} from "./desk.js" */

/** @type {[string, string][]} */
const EFFECTS = [
  ["", "None"],
  ["blur", "Blur the objects"],
  ["pixelate", "Pixelate the objects"],
  ["blur-background", "Blur the background"],
  ["cutout", "Cut out, on green"],
];

const READING_MS = 500; // for which the figures stand still, so that they can be read

/** @param {Desk} desk */
export function liveScreen(desk) {
  desk.set({ mirrored: desk.view.mirror });
  const stage = markingStage(desk);
  const figures = h("span", { class: "figures faint" });
  const panels = h("canvas", {
    class: "panels",
    width: 960,
    height: 130,
    role: "img",
    "aria-label": "The potential",
  });

  // The picture stops at the press, so that the mark is made on what the user saw.
  let freezing = false;
  const isFrozen = () => freezing || desk.view.frozen !== null;
  async function freeze() {
    if (isFrozen()) return;
    freezing = true;
    await act("freeze", { frame: desk.frame });
    freezing = false;
  }
  stage.canvas.addEventListener("pointerdown", (event) => event.button === 1 || freeze(), true);
  desk.onView(
    ({ edition, frozen }) => [edition, frozen],
    async () => {
      const { frozen: frame, edition } = desk.view;
      if (frame === null) return;
      const found = await ask("outlines", { first: frame, last: frame }).catch(complain);
      // After a reload, or in another tab, the frozen frame is not the one on screen.
      const picture = desk.frame === frame && desk.picture ? desk.picture : await still(frame);
      if (found && desk.view.frozen === frame)
        desk.set({ frame, edition, picture, outlines: found[frame] });
    },
  );
  run(desk, isFrozen, panels, figures).catch(complain);

  const go = button("Freeze to mark", () => (isFrozen() ? act("follow") : freeze()), {
    icon: "pause",
    class: "primary wide",
  });
  const record = button("Record", () => act("record", { on: !desk.view.recording }), {
    icon: "record",
    class: "negative",
  });
  const snapshot = button("Snapshot", () => act("snapshot"), { icon: "picture" });
  const template = button("Save template", () => act("save_template", { object: desk.selected }), {
    icon: "result",
    tip: "Keep the selected object, to find it again another time",
  });
  const potential = button("Potential", () => act("potential", { on: !desk.view.potential }), {
    icon: "eye",
    tip: "Show what the tracker sees: gradient, motion, colour and their product",
  });
  const mirror = button("Mirror", () => desk.set({ mirrored: !desk.mirrored }), { icon: "mirror" });
  const effect = menu("Effect", EFFECTS, (name) => act("effect", { name }));
  desk.on(["view", "mirrored", "selected"], () => {
    const { frozen, recording, objects, ended } = desk.view;
    const marked = objects.filter(({ marks }) => marks.length).length;
    if (frozen === null) relabel(go, "Freeze to mark", "pause");
    else relabel(go, marked ? `Follow ${count(marked, "object")}` : "Go on", "play");
    relabel(record, recording ? "Stop recording" : "Record", recording ? "stop" : "record");
    press(record, recording);
    press(potential, desk.view.potential);
    press(mirror, desk.mirrored);
    show(effect, desk.view.effect);
    panels.hidden = !desk.view.potential;
    go.disabled = record.disabled = ended;
    template.disabled = !desk.subject;
    stage.element.classList.toggle("frozen", frozen !== null);
  });
  bind("Space", "Freeze, or go on", () => go.click());
  bind("Esc", "Drop the marks, and go on", () => act("thaw"));

  const keys = { R: record, S: snapshot, W: template, G: potential, M: mirror };
  const controls = Object.entries(keys).map(([key, control]) => keyed(key, control));
  const effects = section("As it happens", field("Effect", effect));
  return shell(desk, stage, {
    panel: [
      h("div", { class: "scroll" }, objectList(desk), effects, downloadList(desk)),
      alternatives(desk),
      h("div", { class: "action" }, keyed("Enter", go)),
    ],
    below: [
      panels,
      h("div", { class: "transport" }, ...controls, h("span", { class: "spring" }), figures),
    ],
  });
}

/** @param {number} frame */
async function still(frame) {
  return createImageBitmap(await (await request("picture", { frame })).blob());
}

/** Show each frame with its own outlines, for as long as the screen lasts.
 * @param {Desk} desk @param {() => boolean} isFrozen @param {HTMLCanvasElement} panels @param {HTMLElement} figures */
async function run(desk, isFrozen, panels, figures) {
  const camera = desk.view.camera ? await takeOverCamera() : null;
  // One canvas is on screen while the other takes the next picture.
  const canvases = [h("canvas"), h("canvas")];
  const measure = meter(figures);
  let after = -1;
  try {
    while (!desk.signal.aborted && !desk.view.ended) {
      const own = canvases[Number(desk.picture === canvases[0])];
      const sent = camera ? await camera.take(own) : "";
      const query = { after, shrink: desk.shrink, object: desk.selected ?? 0 };
      const got = await exchange(query, sent, desk.signal);
      if (!got) continue;
      after = got.frame;
      if (isFrozen()) {
        got.picture?.close();
        continue;
      }
      const before = desk.picture;
      desk.set({ frame: got.frame, picture: got.picture ?? own, outlines: got.outlines });
      if (before instanceof ImageBitmap) before.close();
      if (got.panels) panels.getContext("bitmaprenderer")?.transferFromImageBitmap(got.panels);
      const arrived = camera ? camera.taken : performance.now() - got.age;
      requestAnimationFrame(() => measure(performance.now() - arrived));
    }
  } finally {
    camera?.close();
  }
}

/** The rate, and the median time from a picture's arrival to its drawing. @param {HTMLElement} figures */
function meter(figures) {
  /** @type {number[]} */
  let delays = [];
  let since = performance.now();
  return (/** @type {number} */ delay) => {
    const elapsed = performance.now() - since;
    delays.push(delay);
    if (elapsed < READING_MS) return;
    const median = delays.sort((a, b) => a - b)[delays.length >> 1];
    const rate = (1000 * delays.length) / elapsed;
    figures.textContent = `${rate.toFixed(0)} frames/s, ${median.toFixed(0)} ms delay`;
    [delays, since] = [[], performance.now()];
  };
}
