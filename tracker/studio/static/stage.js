/** The picture: fitting, zooming and moving it, and turning the pointer's work into strokes. */

import { button, h } from "./dom.js";
import { bind, keyed } from "./keys.js";
import { Pen } from "./pen.js";

/** @import {Desk} from "./desk.js" */
/** @import {Point} from "./types.js" */

/**
 * @typedef {object} Stroke From pressing a button to letting it go.
 * @property {Point[]} points
 * @property {Point} from
 * @property {Point} to
 * @property {boolean} moved Whether it is a drag rather than a click.
 * @property {boolean} adding
 * @property {boolean} shifted
 */

/**
 * @typedef {object} Tool
 * @property {(stroke: Stroke) => void} [press]
 * @property {(stroke: Stroke) => void} [drag]
 * @property {(stroke: Stroke) => void} release
 * @property {(pen: Pen, stroke: Stroke | null) => void} [paint]
 */

const MARGIN = 12;
const MOST_ZOOM = 40;
const CLICK_SLACK = 4; // screen pixels that a hand may slip during a click
const RIGHT = 2;
const CHECK = 12;

export class Stage {
  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
    this.canvas = h("canvas", { role: "img", "aria-label": "The picture and its outlines" });
    const fit = button("Fit the picture", () => this.fit(), { icon: "fit", bare: true });
    this.fitButton = keyed("0", fit);
    this.element = h("div", { class: "stage" }, this.canvas, fit);
    /** @type {Record<string, Tool>} */
    this.tools = {};
    /** @type {((pen: Pen) => void)[]} */
    this.painters = [];
    /** @type {Stroke | null} */
    this.stroke = null;
    /** @type {Point | null} Where the pointer hovers. */
    this.pointer = null;
    this.zoom = 1;
    /** @type {Point} The place in the picture that is in the middle, as shares of its size. */
    this.centre = [0.5, 0.5];
    this.room = [1, 1];
    this.due = false;

    new ResizeObserver(([{ contentRect }]) => {
      this.room = [contentRect.width, contentRect.height];
      this.canvas.width = Math.round(contentRect.width * devicePixelRatio);
      this.canvas.height = Math.round(contentRect.height * devicePixelRatio);
      this.draw();
    }).observe(this.element);
    this.listen();
    bind("+", "Zoom in", () => this.zoomBy(1.5));
    bind("=", "", () => this.zoomBy(1.5));
    bind("-", "Zoom out", () => this.zoomBy(1 / 1.5));
    desk.on(
      ["view", "picture", "outlines", "trial", "selected", "hidden", "tool", "brush", "mirrored"],
      () => this.redraw(),
    );
  }

  /** Screen pixels to one of the picture's. */
  get scale() {
    const sides = this.desk.size.map((side, axis) => (this.room[axis] - 2 * MARGIN) / side);
    return this.zoom * Math.max(Math.min(...sides), 0.001);
  }

  get toScreen() {
    const [width, height] = this.desk.size;
    return new DOMMatrix()
      .translate(this.room[0] / 2, this.room[1] / 2)
      .scale(this.desk.mirrored ? -this.scale : this.scale, this.scale)
      .translate(-this.centre[0] * width, -this.centre[1] * height);
  }

  /** @returns {Tool | undefined} */
  get tool() {
    return this.desk.picture && !this.desk.preview ? this.tools[this.desk.tool] : undefined;
  }

  /** How far apart two places are on screen. @param {Point} a @param {Point} b */
  apart(a, b) {
    return Math.hypot(a[0] - b[0], a[1] - b[1]) * this.scale;
  }

  fit() {
    [this.zoom, this.centre] = [1, [0.5, 0.5]];
    this.redraw();
  }

  /** Zoom about the pointer. @param {number} factor */
  zoomBy(factor) {
    const zoom = Math.min(this.zoom * factor, MOST_ZOOM);
    if (zoom <= 1) return this.fit();
    const { pointer, centre } = this;
    const towards = 1 - this.zoom / zoom;
    const [x, y] = this.desk.size.map((side, i) => (pointer ? pointer[i] - centre[i] * side : 0));
    this.zoom = zoom;
    this.pan(x * towards, y * towards);
  }

  /** @param {...number} shift In the picture's pixels. */
  pan(...shift) {
    const moved = this.centre.map((share, axis) => share + shift[axis] / this.desk.size[axis]);
    this.centre = /** @type {Point} */ (moved.map((share) => Math.min(Math.max(share, 0), 1)));
    this.redraw();
  }

  /** @param {MouseEvent} event @returns {Point} */
  locate(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const place = { x: event.clientX - left, y: event.clientY - top };
    const { x, y } = this.toScreen.inverse().transformPoint(place);
    return [x, y];
  }

  listen() {
    const { canvas, desk } = this;
    let panning = false;
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.pointer = this.locate(event);
      this.zoomBy(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002))); // Ctrl is a pinch
    };
    canvas.onpointerdown = (event) => {
      /** @type {HTMLElement | null} */ (document.activeElement)?.blur();
      canvas.setPointerCapture(event.pointerId);
      const at = this.locate(event);
      const adding = event.button !== RIGHT && desk.adding !== event.altKey;
      this.stroke = {
        points: [at],
        from: at,
        to: at,
        moved: false,
        adding,
        shifted: event.shiftKey,
      };
      panning = event.button !== 0;
      if (desk.playing) desk.go(desk.frame);
      this.tool?.press?.(this.stroke);
      this.redraw();
    };
    canvas.onpointermove = (event) => {
      const { stroke } = this;
      const at = this.locate(event);
      this.pointer = at;
      if (stroke) {
        stroke.moved ||= this.apart(stroke.from, at) > CLICK_SLACK;
        if (!panning) {
          stroke.points.push(at);
          stroke.to = at;
        }
        if (stroke.moved && panning) this.pan(stroke.from[0] - at[0], stroke.from[1] - at[1]);
        else if (stroke.moved) this.tool?.drag?.(stroke);
      }
      if (this.tool?.paint) this.redraw();
    };
    canvas.onpointerup = (event) => {
      const { stroke } = this;
      this.stroke = null;
      if (stroke && (!panning || (event.button === RIGHT && !stroke.moved))) {
        this.tool?.release(stroke);
      }
      this.redraw();
    };
    canvas.onpointerleave = canvas.onpointercancel = () => {
      this.pointer = this.stroke = null;
      this.redraw();
    };
  }

  redraw() {
    if (this.due) return;
    this.due = true;
    requestAnimationFrame(() => this.draw());
  }

  /** They show through wherever a cut-out is transparent. @param {CanvasRenderingContext2D} context */
  drawChecks(context) {
    const tile = new OffscreenCanvas(2 * CHECK, 2 * CHECK);
    const brush = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
    brush.fillStyle = "#3a3f4b";
    brush.fillRect(0, 0, 2 * CHECK, 2 * CHECK);
    brush.fillStyle = "#4a505e";
    for (const at of [0, CHECK]) brush.fillRect(at, at, CHECK, CHECK);
    const { a, d, e, f } = this.toScreen;
    context.fillStyle = context.createPattern(tile, "repeat") ?? "";
    context.fillRect(e + 1, f + 1, a * this.desk.size[0] - 2, d * this.desk.size[1] - 2);
  }

  draw() {
    this.due = false;
    const { desk, canvas, toScreen } = this;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.reset();
    this.fitButton.hidden = this.zoom === 1;
    if (desk.signal.aborted || !canvas.width) return;
    // A slightly coarser picture than the screen cannot be told apart, and plays much faster.
    desk.set({ shrink: Math.max(Math.floor(1.15 / (this.scale * devicePixelRatio)), 1) });
    if (!desk.picture) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    if (desk.preview) this.drawChecks(context);
    context.save();
    context.transform(toScreen.a, 0, 0, toScreen.d, toScreen.e, toScreen.f);
    context.imageSmoothingEnabled = this.scale < 6; // close up, people want to see the pixels
    context.drawImage(desk.picture, 0, 0, ...desk.size);
    context.restore();
    this.element.classList.toggle("previewing", Boolean(desk.preview));
    Object.assign(canvas.dataset, { frame: desk.frame, edition: desk.edition });
    if (desk.preview) return;
    const pen = new Pen(context, toScreen);
    for (const paint of this.painters) paint(pen);
    this.tool?.paint?.(pen, this.stroke);
  }
}
