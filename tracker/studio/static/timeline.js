/** A row for each object, with its confidence, keyframes, absences and approved spans. */

import { ask } from "./api.js";
import { h } from "./dom.js";

/** @import {Desk} from "./desk.js" */
/** @import {Span, Subject} from "./types.js" */

/**
 * @typedef {object} Rows The server's summary of a span, in no more bins than there are pixels.
 * @property {Span} span
 * @property {Record<number, {levels: string, keyframes: number[]}>} rows In `levels`, a digit is
 *   the lowest confidence in tenths, `-` is an absence and a space was not tracked.
 */

const NAMES = 124; // the width of the column of names
const END = 16;
const RULER = 22;
const ROW = 24;
const FEWEST_FRAMES = 12;
const TICK_GAP = 70;
const COLOURS = {
  text: "#c6ccd9",
  faint: "#8791a5",
  empty: "#1b1f29",
  absent: "#3a4152",
  lost: "#f0524f",
  doubt: "#f5a623",
  fair: "#7fae58",
  sure: "#2f9e6e",
  approved: "#8fb2ff",
  span: "#5b8cff38",
};

export class Timeline {
  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
    this.canvas = h("canvas", { role: "slider", tabindex: 0, "aria-label": "Timeline" });
    this.head = h("div", { class: "playhead" });
    this.element = h("div", { class: "timeline" }, h("div", {}, this.canvas, this.head));
    /** @type {Span | null} The frames on show, if it is zoomed in. */
    this.zoomed = null;
    /** @type {Rows | null} */
    this.summary = null;
    this.width = 0;
    this.loading = false;
    this.stale = false;
    new ResizeObserver(() => {
      this.width = this.element.clientWidth;
      this.load();
    }).observe(this.element);
    this.listen();
    desk.onView(
      ({ edition, range }) => [edition, range],
      () => this.load(),
    );
    desk.onView(
      ({ objects }) => objects,
      () => this.draw(),
    );
    desk.on(["selected", "span"], () => this.draw());
    desk.on(["wanted"], () => this.follow());
  }

  get shown() {
    return this.zoomed ?? this.desk.view.range;
  }

  /** Pixels to a frame. */
  get pitch() {
    return (this.width - NAMES - END) / (this.shown[1] - this.shown[0] + 1);
  }

  /** Where a frame begins. @param {number} frame */
  x(frame) {
    return NAMES + (frame - this.shown[0]) * this.pitch;
  }

  /** @param {MouseEvent} event */
  frameAt(event) {
    const x = event.clientX - this.canvas.getBoundingClientRect().left;
    const [first, last] = this.shown;
    return Math.min(Math.max(first + Math.floor((x - NAMES) / this.pitch), first), last);
  }

  /** @param {number} first @param {number} length */
  zoomTo(first, length) {
    const [low, high] = this.desk.view.range;
    const start = Math.round(Math.min(Math.max(first, low), high - length + 1));
    this.zoomed = length > high - low ? null : [start, start + length - 1];
    this.load();
  }

  /** @param {number} factor @param {number} [about] */
  zoomBy(factor, about = this.desk.wanted) {
    const [first, last] = this.shown;
    const length = Math.max(Math.round((last - first + 1) / factor), FEWEST_FRAMES);
    this.zoomTo(about - ((about - first) * length) / (last - first + 1), length);
  }

  /** Keep the playhead on its frame, and in sight. */
  follow() {
    const { wanted } = this.desk;
    const [first, last] = this.shown;
    const length = last - first + 1;
    if (wanted < first || wanted > last) this.zoomTo(wanted - length / 4, length);
    this.placeHead();
  }

  placeHead() {
    const { wanted, view } = this.desk;
    this.head.hidden = wanted < this.shown[0] || wanted > this.shown[1];
    this.head.style.transform = `translateX(${this.x(wanted + 0.5)}px)`;
    this.canvas.ariaValueNow = String(wanted);
    [this.canvas.ariaValueMin, this.canvas.ariaValueMax] = view.range.map(String);
  }

  listen() {
    const { canvas, desk } = this;
    /** @type {number | null} Where a drag that chooses a span began. */
    let anchor = null;
    canvas.onpointerdown = (event) => {
      const subject = desk.view.objects[Math.floor((event.offsetY - RULER) / ROW)];
      if (subject) desk.set({ selected: subject.id });
      if (event.offsetX < NAMES - END) return;
      canvas.setPointerCapture(event.pointerId);
      anchor = event.shiftKey ? this.frameAt(event) : null;
      desk.go(this.frameAt(event));
    };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const frame = this.frameAt(event);
      if (anchor !== null) desk.set({ span: [Math.min(anchor, frame), Math.max(anchor, frame)] });
      desk.go(frame);
    };
    canvas.onwheel = (event) => {
      if (event.offsetX < NAMES) return; // over the names, the wheel scrolls through the rows
      event.preventDefault();
      const [first, last] = this.shown;
      const sideways = event.deltaX || (event.shiftKey ? event.deltaY : 0);
      if (Math.abs(sideways) < Math.abs(event.deltaY)) {
        this.zoomBy(event.deltaY < 0 ? 1.25 : 0.8, this.frameAt(event));
      } else this.zoomTo(first + sideways / this.pitch, last - first + 1);
    };
  }

  async load() {
    this.draw();
    this.stale = true;
    if (this.loading || !this.width || this.desk.view.kind !== "video") return;
    this.loading = true;
    while (this.stale) {
      this.stale = false;
      const [first, last] = this.shown;
      const bins = Math.max(this.width - NAMES - END, 1);
      // The picture is asked for at the same time, and reports whatever is wrong.
      this.summary = await ask("timeline", { first, last, bins }).catch(() => null);
      this.draw();
    }
    this.loading = false;
  }

  draw() {
    const { canvas, desk, width } = this;
    if (!width) return;
    const height = Math.max(RULER + ROW * desk.view.objects.length + 6, this.element.clientHeight);
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
    const rows = [...desk.view.objects.entries()];
    for (const [row, subject] of rows) this.drawName(context, subject, RULER + ROW * row);
    context.beginPath();
    context.rect(NAMES - 6, 0, width - NAMES - END + 12, height);
    context.clip();
    this.drawRuler(context);
    if (!desk.view.objects.length) this.bar(context, COLOURS.empty, this.shown, RULER + 5, 14);
    for (const [row, subject] of rows) this.drawRow(context, subject, RULER + ROW * row);
    if (desk.span) this.bar(context, COLOURS.span, desk.span, 0, height);
    this.placeHead();
  }

  /** @param {CanvasRenderingContext2D} context @param {string} colour @param {Span} span @param {number} top @param {number} height */
  bar(context, colour, [first, last], top, height) {
    const left = Math.round(Math.max(this.x(first), NAMES));
    const right = Math.round(Math.min(this.x(last + 1), this.width - END));
    context.fillStyle = colour;
    if (right >= left) context.fillRect(left, top, Math.max(right - left, 1), height);
  }

  /** @param {CanvasRenderingContext2D} context */
  drawRuler(context) {
    const least = Math.max(TICK_GAP / this.pitch, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
    const [first, last] = this.shown;
    context.fillStyle = COLOURS.faint;
    for (let frame = Math.ceil(first / step) * step; frame <= last; frame += step) {
      const x = Math.round(this.x(frame + 0.5));
      context.fillRect(x, RULER - 13, 1, 11);
      context.fillText(frame.toLocaleString("en"), x + 5, RULER - 5);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Subject} subject @param {number} top */
  drawName(context, subject, top) {
    if (subject.id === this.desk.selected) {
      context.fillStyle = "#ffffff0f";
      context.fillRect(0, top, this.width, ROW);
    }
    context.fillStyle = subject.colour;
    context.beginPath();
    context.arc(18, top + ROW / 2, 4, 0, 2 * Math.PI);
    context.fill();
    let title = subject.title.slice(0, 40);
    while (context.measureText(title).width > NAMES - 40) title = `${title.slice(0, -2)}…`;
    context.fillStyle = COLOURS.text;
    context.fillText(title, 29, top + 16);
  }

  /** @param {CanvasRenderingContext2D} context @param {Subject} subject @param {number} top */
  drawRow(context, subject, top) {
    this.bar(context, COLOURS.empty, this.shown, top + 5, 14);
    const { levels = "", keyframes = [] } = this.summary?.rows[subject.id] ?? {};
    const [first, last] = this.summary?.span ?? this.shown;
    const frames = (last - first + 1) / levels.length;
    for (const { 0: run, index } of levels.matchAll(/(\S)\1*/g)) {
      /** @type {Span} */
      const span = [first + index * frames, first + (index + run.length) * frames - 1];
      if (run[0] === "-") this.bar(context, COLOURS.absent, span, top + 11, 2);
      else this.bar(context, colourOf(Number(run[0])), span, top + 5, 14);
    }
    for (const span of subject.approved) this.bar(context, COLOURS.approved, span, top + 5, 14);
    for (const frame of keyframes) diamond(context, this.x(frame + 0.5), top + 12, "#fff", "#000a");
    for (const frame of subject.marks) {
      diamond(context, this.x(frame + 0.5), top + 12, subject.colour, "#fff");
    }
  }
}

/** @param {number} tenths */
function colourOf(tenths) {
  if (tenths < 5) return tenths < 2 ? COLOURS.lost : COLOURS.doubt;
  return tenths < 7 ? COLOURS.fair : COLOURS.sure;
}

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {string} inside @param {string} rim */
function diamond(context, x, y, inside, rim) {
  const path = new Path2D(`M${x} ${y - 6}l6 6-6 6-6-6z`);
  Object.assign(context, { fillStyle: inside, strokeStyle: rim, lineWidth: 1.2 });
  context.fill(path);
  context.stroke(path);
}
