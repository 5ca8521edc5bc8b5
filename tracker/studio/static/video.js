/** The screen for a video: marking, tracking and reviewing, then measuring and exporting. */

import { alternatives } from "./alternatives.js";
import { act } from "./api.js";
import { button, count, field, h, menu, relabel, show } from "./dom.js";
import { exportPanel } from "./export.js";
import { bind, keyed } from "./keys.js";
import { measurePanel } from "./measure.js";
import { notify } from "./notices.js";
import { objectList } from "./objects.js";
import { Player } from "./player.js";
import { finish, markingStage, shell, taskBox } from "./shell.js";
import { Timeline } from "./timeline.js";
import { transport } from "./transport.js";

/** @import {Desk} from "./desk.js" */

/** @param {Desk} desk */
export function videoScreen(desk) {
  keepPlace(desk);
  const stage = markingStage(desk);
  new Player(desk);
  const timeline = new Timeline(desk);
  const below = [transport(desk, timeline), timeline.element];
  const objects = h("div", { class: "scroll" }, objectList(desk));
  if (desk.view.kind === "choosing") {
    return shell(desk, stage, { panel: [objects, alternatives(desk), handOver(desk)], below });
  }

  const panels = {
    Objects: h("div", {}, objects, alternatives(desk), tracking(desk)),
    Measure: measurePanel(desk, stage),
    Export: exportPanel(desk),
  };
  const tabs = Object.entries(panels).map(([tab, panel]) => {
    const choose = () => desk.set({ tab, tool: tab === "Objects" ? "click" : "" });
    const element = button(tab === "Objects" ? "Track" : tab, choose);
    element.role = "tab";
    panel.role = "tabpanel";
    desk.on(["tab"], () => {
      element.ariaSelected = String(desk.tab === tab);
      panel.hidden = desk.tab !== tab;
    });
    return element;
  });
  bind("Esc", "Stop the work in progress, or drop the span", () => {
    if (desk.view.task) act("stop");
    else desk.set({ span: null, tool: desk.tab === "Objects" ? desk.tool : "" });
  });
  followTracking(desk, stage.canvas);
  const { newer } = desk.view;
  if (newer) {
    const action = () => act("open", { path: newer });
    notify(`There are later edits in ${newer}.`, { action: ["Open them", action] });
  }
  const tabList = h("div", { class: "tabs", role: "tablist" }, ...tabs);
  return shell(desk, stage, { tabs: tabList, panel: Object.values(panels), below });
}

/** A reload comes back to the same frame. @param {Desk} desk */
function keepPlace(desk) {
  const key = `${location.pathname}${desk.view.session}`;
  desk.go(Number(sessionStorage.getItem(key) ?? desk.frame));
  desk.on(["wanted"], () => sessionStorage.setItem(key, String(desk.wanted)));
  desk.onView(
    ({ range }) => range,
    () => desk.wanted > desk.view.range[1] && desk.go(Infinity),
  );
}

/** The picture goes along with the tracking, until the user turns to something else.
 * @param {Desk} desk @param {HTMLElement} canvas */
function followTracking(desk, canvas) {
  /** @type {number | null} The frame that was on screen when it began. */
  let home = null;
  /** @type {number | null} The frame that it last led to; null once the user has taken over. */
  let led = null;
  canvas.addEventListener("pointerdown", () => {
    if (led !== null) desk.go(desk.frame);
    led = null;
  });
  desk.on(["view"], () => {
    const { task } = desk.view;
    if (task && home === null) led = home = desk.wanted;
    if (led !== desk.wanted || desk.playing) led = null;
    if (led !== null && task?.frame != null) {
      led = task.frame;
      desk.go(led);
    }
    if (task) return;
    if (led !== null && home !== null && !desk.hasMarks) desk.go(home);
    led = home = null;
  });
}

/** @param {Desk} desk */
function tracking(desk) {
  /** @param {string} direction */
  function track(direction) {
    const [low, high] = desk.span ?? [null, null];
    const first = direction === "forward" ? desk.frame : low;
    const last = direction === "backward" ? desk.frame : high;
    const object = direction === "both" && desk.hasMarks ? null : desk.selected;
    act("track", { first, last, direction, object });
  }
  const both = button("Track", () => track("both"), { icon: "track", class: "primary wide" });
  const back = button("Back from here", () => track("backward"), {
    icon: "backward",
    tip: "Track the selected object backwards from this frame",
  });
  const on = button("On from here", () => track("forward"), {
    icon: "forward",
    tip: "Track the selected object forwards from this frame",
  });
  const onward = button("Export", () => desk.set({ tab: "Export", tool: "" }), {
    icon: "download",
    class: "primary wide",
  });
  desk.on(["view", "span", "outlines", "selected"], () => {
    const marked = desk.view.objects.filter(({ marks }) => marks.length).length;
    const again = !marked && desk.view.tracked;
    const what = marked ? count(marked, "object") : again ? desk.subject?.title : "";
    const where = desk.span ? ` in ${desk.span.join("–")}` : "";
    relabel(both, `${again ? "Re-track" : "Track"} ${what ?? ""}${where}`.trim());
    both.disabled = !marked && !(again && desk.subject);
    // With nothing new to track, the next step is to export.
    onward.hidden = !again || Boolean(desk.span);
    both.classList.toggle("primary", onward.hidden);
    back.disabled = on.disabled = !desk.outline?.rings.length;
  });
  const ways = h("div", { class: "pair" }, keyed("Shift+B", back), keyed("Shift+F", on));
  // Enter is pressed too easily for it to redo a whole track.
  bind("Enter", "Track from the marks", () => onward.hidden && both.click());
  return taskBox(desk, qualityMenu(desk), ways, both, onward);
}

/** @param {Desk} desk */
function qualityMenu(desk) {
  /** @type {[string, string][]} */
  const choices = [
    ["fast", "Fast"],
    ["balanced", "Balanced"],
    ["best", "Best, and slowest"],
  ];
  const select = menu("Quality", choices, (quality) => act("quality", { quality }));
  desk.on(["view"], () => show(select, desk.view.quality));
  return field("Quality", select);
}

/** For `tracker track`, which does the tracking itself. @param {Desk} desk */
function handOver(desk) {
  const go = button("Track", () => finish("accept"), { icon: "track", class: "primary wide" });
  desk.on(["view"], () => (go.disabled = !desk.hasMarks));
  const { wanted } = desk.view;
  const words = `Mark ${wanted ? count(wanted, "object") : "the objects"} in one frame.`;
  return h("div", { class: "action stack" }, h("p", { class: "faint" }, words), keyed("Enter", go));
}
