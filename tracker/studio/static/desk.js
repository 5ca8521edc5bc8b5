/** What one tab shows and has chosen. The parts of a screen meet only here. */

/** @import {Outline, Point, Span, View} from "./types.js" */

/** @typedef {{name: string, values: object}} Preview A product to show in place of the frame. */

export class Desk {
  /** @param {View} view @param {AbortSignal} signal It fires when the screen is left. */
  constructor(view, signal) {
    this.view = view;
    this.signal = signal;
    /** The frame on screen, to which `picture` and `outlines` belong. */
    this.frame = view.start ?? 0;
    /** The frame that was last asked for. */
    this.wanted = this.frame;
    /** @type {number | null} */
    this.time = null;
    /** @type {ImageBitmap | HTMLCanvasElement | null} */
    this.picture = null;
    /** @type {Point} The size that coordinates refer to; `picture` may be smaller. */
    this.size = view.size;
    /** How many of those pixels fit in one of the screen's, rounded down. */
    this.shrink = 1;
    /** @type {Outline[]} */
    this.outlines = [];
    /** That of the view to which `outlines` belong. */
    this.edition = view.edition;
    /** @type {Point[][] | null} An outline to show for the selected object, not yet chosen. */
    this.trial = null;
    /** @type {number | null} */
    this.selected = view.objects[0]?.id ?? null;
    /** @type {Set<number>} */
    this.hidden = new Set();
    this.tab = "Objects";
    this.tool = "click";
    /** Whether tools add to the outline, or take from it. */
    this.adding = true;
    /** The brush's radius on screen. */
    this.brush = 14;
    this.playing = false;
    /** Whether a picture is taking long to come. */
    this.loading = false;
    this.mirrored = false;
    /** @type {Span | null} */
    this.span = null;
    /** @type {Preview | null} */
    this.preview = null;
    /** @type {{keys: string[], react: () => void}[]} */
    this.listeners = [];
  }

  /** @param {Partial<Desk>} changes */
  set(changes) {
    const keys = /** @type {(keyof Desk)[]} */ (Object.keys(changes));
    const changed = keys.filter((key) => this[key] !== changes[key]);
    Object.assign(this, changes);
    for (const { keys, react } of this.listeners) {
      if (changed.some((key) => keys.includes(key))) react();
    }
  }

  /** Call `react` now, and whenever one of these changes. @param {(keyof Desk)[]} keys @param {() => void} react */
  on(keys, react) {
    this.listeners.push({ keys, react });
    react();
  }

  /** Call `react` now, and whenever this part of the view changes.
   * @param {(view: View) => unknown} part @param {() => void} react */
  onView(part, react) {
    let before = "?";
    this.on(["view"], () => {
      const now = JSON.stringify(part(this.view));
      if (now === before) return;
      before = now;
      react();
    });
  }

  get subject() {
    return this.view.objects.find((subject) => subject.id === this.selected);
  }

  /** The selected object's, in the frame on screen. */
  get outline() {
    return this.outlines.find((outline) => outline.object === this.selected);
  }

  /** What a command about the selected object in this frame must say. */
  get target() {
    return { frame: this.frame, object: this.selected };
  }

  get hasMarks() {
    return this.view.objects.some((subject) => subject.marks.length);
  }

  /** Stop playing, and show a frame. @param {number} frame */
  go(frame) {
    const [first, last] = this.view.range;
    this.set({ playing: false, wanted: Math.min(Math.max(Math.round(frame), first), last) });
  }
}
