/** What every working screen has: the top bar, the picture with its tools, and a panel beside it. */

import { act, address, ask, complain } from "./api.js";
import { button, fill, h, section } from "./dom.js";
import { icon } from "./icons.js";
import { keyed, listShortcuts } from "./keys.js";
import { addMarkingTools } from "./marking.js";
import { notify } from "./notices.js";
import { paintOutlines } from "./outlines.js";
import { Stage } from "./stage.js";
import { hintLine, toolbar } from "./toolbar.js";

/** @import {Desk} from "./desk.js" */
/** @import {Child} from "./dom.js" */
/** @import {Download} from "./types.js" */

const RESTING_MS = 350; // on one frame, before the server gets it ready for a click

/** @param {Desk} desk */
export function markingStage(desk) {
  const stage = new Stage(desk);
  stage.painters.push((pen) => paintOutlines(desk, pen));
  addMarkingTools(desk, stage);
  desk.on(["view"], () => {
    if (!desk.subject) desk.set({ selected: desk.view.objects.at(-1)?.id ?? null });
  });

  // Preparing a frame is heavy work, so it waits for a sign that a click is coming.
  let timer = 0;
  const prepare = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const likely = stage.pointer || !desk.view.objects.length || desk.view.frozen;
      const resting = !desk.playing && !desk.view.task && desk.view.frozen !== null;
      if (likely && resting && desk.tool === "click" && !desk.signal.aborted) {
        ask("prepare", { frame: desk.frame }).catch(() => {});
      }
    }, RESTING_MS);
  };
  desk.on(["frame", "tool"], prepare);
  desk.onView(({ frozen }) => frozen, prepare);
  stage.canvas.addEventListener("pointerenter", prepare);
  return stage;
}

/** @param {Desk} desk @param {Stage} stage @param {{tabs?: Child, panel: Child[], below?: Child[]}} parts */
export function shell(desk, stage, { tabs, panel, below = [] }) {
  return h(
    "div",
    { class: "shell" },
    topBar(desk, tabs),
    toolbar(desk),
    h("main", {}, hintLine(desk), stage.element),
    h("aside", {}, ...panel),
    h("footer", {}, ...below),
  );
}

/** @param {Desk} desk @param {Child} tabs */
function topBar(desk, tabs) {
  const undo = button("Undo", () => act("undo"), { icon: "undo", bare: true });
  const redo = button("Redo", () => act("redo"), { icon: "redo", bare: true });
  const saved = h("span", { class: "saved faint" }, icon("check"), "Saved");
  desk.on(["view"], () => {
    [undo.disabled, redo.disabled] = [!desk.view.undo, !desk.view.redo];
  });
  desk.onView(
    (view) => view.saved,
    () => {
      saved.hidden = !desk.view.saved;
      saved.title = `Your work is in ${desk.view.saved}`;
    },
  );
  const { borrowed, title, kind } = desk.view;
  return h(
    "header",
    { class: "top" },
    h(
      "div",
      {},
      h("img", { src: "static/logo.svg", alt: "" }),
      !borrowed && button("Open", () => act("close"), { icon: "folder", tip: "Open another" }),
      h("h1", { title }, title),
      saved,
    ),
    tabs || h("span"),
    h(
      "div",
      {},
      keyed("Ctrl+Z", undo),
      keyed("Ctrl+Shift+Z", redo),
      keyed("?", button("Shortcuts", listShortcuts, { icon: "keys", bare: true })),
      borrowed && button(kind === "choosing" ? "Cancel" : "Done", () => finish("close")),
    ),
  );
}

/** Give a command that ends the studio, and say so. @param {string} name */
export async function finish(name) {
  if ((await act(name)) === undefined) return;
  const words = h("p", {}, "It goes on in the terminal. You can close this tab.");
  fill(document.body.children[0], h("div", { class: "farewell" }, h("h1", {}, "Done"), words));
}

/** Shown in place of `idle` while there is work in the background. @param {Desk} desk @param {...Child} idle */
export function taskBox(desk, ...idle) {
  const title = h("span");
  const figure = h("span", { class: "faint" });
  const bar = h("progress", { "aria-label": "Progress" });
  const stop = button("Stop", () => act("stop"), { icon: "stop", class: "wide" });
  const busy = h("div", { class: "task" }, h("p", {}, title, figure), bar, stop);
  const resting = h("div", { class: "stack" }, ...idle);
  desk.on(["view"], () => {
    const { task } = desk.view;
    [busy.hidden, resting.hidden] = [!task, Boolean(task)];
    if (!task) return;
    const share = task.total && task.done ? Math.min(task.done / task.total, 1) : null;
    title.textContent = task.title;
    figure.textContent = share === null ? "" : `${Math.floor(100 * share)}%`;
    if (share === null) bar.removeAttribute("value");
    else bar.value = share;
  });
  return h("div", { class: "action" }, busy, resting);
}

/** Links to the files that have been made. @param {Desk} desk */
export function downloadList(desk) {
  const list = h("div", { class: "downloads" });
  const element = section("Files made", list);
  desk.onView(
    (view) => view.downloads,
    () => {
      element.hidden = !desk.view.downloads.length;
      fill(list, ...desk.view.downloads.map(downloadLink).reverse());
    },
  );
  return element;
}

/** @param {Download} download */
export function downloadLink({ id, name }) {
  return h("a", { href: address(`download/${id}`), download: name }, icon("download"), name);
}

/** Hand files that this tab asked for to the browser, as they become ready.
 * @param {Desk} desk @param {(download: Download) => void} [also] */
export function downloader(desk, also = () => {}) {
  const awaited = new Set();
  function check() {
    for (const download of desk.view.downloads.filter(({ id }) => awaited.delete(id))) {
      downloadLink(download).click();
      also(download);
    }
  }
  desk.on(["view"], check);
  return (/** @type {number | undefined} */ id) => {
    awaited.add(id);
    check();
  };
}

/** The command line that would do the same, ready to copy. */
export function commandBox() {
  const code = h("code");
  const copy = () =>
    navigator.clipboard.writeText(code.textContent ?? "").then(() => notify("Copied."), complain);
  const copier = button("Copy the command", copy, { icon: "copy", bare: true });
  const element = section("The same from a terminal", h("div", { class: "command" }, code, copier));
  element.hidden = true;
  return {
    element,
    /** @param {string} text */
    show(text) {
      // A line should not break inside a name or an option.
      fill(code, ...text.split(/( )/).map((word) => (word === " " ? word : h("span", {}, word))));
      element.hidden = !text;
    },
  };
}
