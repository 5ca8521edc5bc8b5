/** The bar above the timeline: playing, stepping, choosing a span, and reviewing. */

import { act, ask, complain } from "./api.js";
import { button, h, press, relabel, show, textBox } from "./dom.js";
import { bind, keyed } from "./keys.js";
import { notify } from "./notices.js";

/** @import {Desk} from "./desk.js" */
/** @import {Timeline} from "./timeline.js" */

const LEAP = 25;

/** @param {Desk} desk @param {Timeline} timeline */
export function transport(desk, timeline) {
  /** @param {string} label @param {string} icon @param {() => unknown} does */
  const bare = (label, icon, does) => button(label, does, { icon, bare: true });
  const step = (/** @type {number} */ by) => () => desk.go(desk.wanted + by);
  const play = bare("Play", "play", () => desk.set({ playing: !desk.playing }));
  play.classList.add("play");
  const number = textBox("Frame", (text) => desk.go(parseInt(text, 10) || 0), { class: "number" });
  const total = h("span", { class: "faint" });
  const clock = h("span", { class: "clock faint" });
  desk.on(["playing"], () => {
    if (desk.playing) relabel(play, "Pause", "pause");
    else relabel(play, "Play", "play");
  });
  desk.onView(
    ({ range }) => range,
    () => {
      total.textContent = `/ ${desk.view.range[1]}`;
    },
  );
  desk.on(["frame", "time"], () => {
    show(number, String(desk.frame));
    clock.textContent = desk.time === null ? "" : asClock(desk.time);
  });
  bind("Space", "Play or pause", () => play.click());
  bind("Shift+←", `Back ${LEAP} frames`, step(-LEAP));
  bind("Shift+→", `On ${LEAP} frames`, step(LEAP));
  bind("Home", "The first frame", () => desk.go(0));
  bind("End", "The last frame", () => desk.go(Infinity));
  return h(
    "div",
    { class: "transport" },
    keyed("←", bare("Previous frame", "back", step(-1))),
    play,
    keyed("→", bare("Next frame", "next", step(1))),
    number,
    total,
    clock,
    ...(desk.view.kind === "video" ? reviewing(desk) : [h("span", { class: "spring" })]),
    bare("Zoom the timeline out", "minus", () => timeline.zoomBy(0.5)),
    bare("Zoom the timeline in", "plus", () => timeline.zoomBy(2)),
  );
}

/** @param {Desk} desk */
function reviewing(desk) {
  /** @param {boolean} backwards */
  async function doubt(backwards) {
    const found = await ask("doubt", { frame: desk.wanted, backwards }).catch(complain);
    if (found === null) notify("No frame is in doubt.");
    if (!found) return;
    desk.set({ selected: found.object });
    desk.go(found.frame);
  }
  const isApproved = () => {
    const [first, last] = desk.span ?? [desk.frame, desk.frame];
    return Boolean(desk.subject?.approved.some((span) => span[0] <= first && last <= span[1]));
  };
  function toggleApproval() {
    const [first, last] = desk.span ?? [desk.frame, desk.frame];
    act("approve", { first, last, object: desk.selected, approved: !isApproved() });
  }
  function toggleSpan() {
    desk.set({ span: desk.span ? null : [desk.frame, desk.view.range[1]] });
  }
  function markAbsent() {
    const [frame, last] = desk.span ?? [desk.frame, null];
    act("absent", { frame, last, object: desk.selected });
  }

  const span = button("Choose a span", toggleSpan, {
    tip: "Limit tracking, approving and exporting to some frames. Shift+drag on the timeline.",
  });
  const next = button("Next doubt", () => doubt(false), { icon: "doubt" });
  const approve = button("Approve", toggleApproval, {
    icon: "check",
    tip: "Approve this object here, so that tracking never changes it",
  });
  const absent = button("Absent", markAbsent, {
    icon: "absent",
    tip: "Say that this object is not there",
  });
  bind("Shift+N", "Previous doubt", () => doubt(true));
  bind("I", "Begin the span here", () => {
    desk.set({ span: [desk.frame, Math.max(desk.span?.[1] ?? desk.view.range[1], desk.frame)] });
  });
  bind("O", "End the span here", () => {
    desk.set({ span: [Math.min(desk.span?.[0] ?? 0, desk.frame), desk.frame] });
  });
  desk.on(["view", "span", "frame", "selected"], () => {
    relabel(span, desk.span ? `Frames ${desk.span.join("–")}  ✕` : "Choose a span");
    press(span, Boolean(desk.span));
    press(approve, isApproved());
    next.disabled = !desk.view.tracked;
    approve.disabled = absent.disabled = !desk.view.tracked || !desk.subject;
  });
  const spring = h("span", { class: "spring" });
  return [span, spring, keyed("N", next), keyed("K", approve), keyed("X", absent), h("hr")];
}

/** @param {number} seconds */
function asClock(seconds) {
  const hundredths = Math.round(100 * seconds);
  const rest = ((hundredths % 6000) / 100).toFixed(2).padStart(5, "0");
  return `${Math.floor(hundredths / 6000)}:${rest}`;
}
