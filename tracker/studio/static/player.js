/** Fetching exact frames and their outlines, and showing the two only together. */

import { ask, complain, request } from "./api.js";

/** @import {Desk} from "./desk.js" */
/** @import {Outline, Point} from "./types.js" */

/** @typedef {{picture: ImageBitmap, time: number | null, size: Point}} Shot */

const AHEAD = 4; // pictures that are fetched ahead of the one on screen while playing
const KEPT = 12; // pictures in memory; a 4K one takes 33 MB
const BATCH = 8; // frames whose outlines come in one request
const KEPT_BATCHES = 16;
const PATIENCE_MS = 400;
const MOST_LAG = 1; // seconds that playing may fall behind, before it gives up catching up
const MOST_STRIDE = 4;

/** The latest few answers. Asking again for one that is on its way costs nothing. @template T */
class Recent {
  /** @param {number} most @param {(value: T) => void} [release] */
  constructor(most, release = () => {}) {
    this.most = most;
    this.release = release;
    /** @type {Map<string, Promise<T>>} */
    this.answers = new Map();
  }

  /** @param {unknown[]} question @param {() => Promise<T>} load */
  get(question, load) {
    const key = JSON.stringify(question);
    const answer = this.answers.get(key) ?? load();
    this.answers.delete(key);
    this.answers.set(key, answer);
    answer.catch(() => this.answers.delete(key));
    for (const [oldest, value] of this.answers) {
      if (this.answers.size <= this.most) break;
      this.answers.delete(oldest);
      value.then(this.release, () => {});
    }
    return answer;
  }
}

export class Player {
  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
    /** @type {Recent<Shot>} */
    this.shots = new Recent(KEPT, ({ picture }) => picture === desk.picture || picture.close());
    /** @type {Recent<Record<number, Outline[]>>} */
    this.batches = new Recent(KEPT_BATCHES);
    this.running = false;
    this.stale = false;
    desk.on(["wanted", "playing", "shrink", "preview"], () => this.refresh());
    desk.onView(
      ({ edition, task }) => [edition, task?.frame],
      () => this.refresh(),
    );
  }

  /** Only one frame is sought at a time, and then the newest wish, so scrubbing builds no queue. */
  async refresh() {
    const { desk } = this;
    this.stale = true;
    if (this.running) return;
    this.running = true;
    while (this.stale && !desk.signal.aborted) {
      this.stale = false;
      try {
        if (desk.playing) await this.play();
        else await this.seek(desk.wanted);
      } catch (error) {
        if (!desk.signal.aborted) complain(/** @type {Error} */ (error));
        desk.set({ playing: false });
      }
    }
    this.running = false;
  }

  /** @param {number} frame */
  async seek(frame) {
    const { desk } = this;
    const step = frame - desk.frame;
    const patience = setTimeout(() => desk.set({ loading: true }), PATIENCE_MS);
    try {
      desk.set(await this.load(frame));
    } finally {
      clearTimeout(patience);
      desk.set({ loading: false });
    }
    const isVideo = desk.view.kind !== "pictures";
    if (isVideo && !this.stale && !desk.view.task && Math.abs(step) <= 1) {
      this.prefetch(frame + (step || 1));
    }
  }

  async play() {
    const { desk } = this;
    const { rate } = desk.view;
    const [first, last] = desk.span ?? desk.view.range;
    const coming = [desk.frame >= last || desk.frame < first ? first : desk.frame];
    let origin = -Infinity;
    let stride = 1;
    while (coming.length && !desk.signal.aborted) {
      for (let end = Math.max(...coming); end < last && coming.length <= AHEAD; coming.push(end)) {
        end = Math.min(end + stride, last);
      }
      for (const frame of coming) this.prefetch(frame);
      const shown = await this.load(/** @type {number} */ (coming.shift()));
      const due = (desk.view.timed ? shown.time : null) ?? shown.frame / rate;
      const now = performance.now() / 1000;
      origin = now - origin - due > MOST_LAG ? now - due : origin;
      const lag = now - origin - due;
      if (lag < 0) await new Promise((resume) => setTimeout(resume, -1000 * lag));
      if (!desk.playing) return;
      desk.set({ ...shown, wanted: shown.frame });
      // Frames are left out to catch up. Leaving out many would make the server seek, which is slow.
      stride = Math.min(1 + Math.max(Math.floor((lag * rate) / AHEAD), 0), MOST_STRIDE);
    }
    desk.set({ playing: false });
  }

  /** @param {number} frame */
  prefetch(frame) {
    const [first, last] = this.desk.view.range;
    if (first <= frame && frame <= last) this.load(frame).catch(() => {});
  }

  /** @param {number} frame */
  async load(frame) {
    const { edition } = this.desk.view;
    const [shot, outlines] = await Promise.all([this.shot(frame), this.outlines(frame)]);
    return { frame, edition, outlines, ...shot };
  }

  /** @param {number} frame */
  shot(frame) {
    const { preview, view } = this.desk;
    const shrink = view.kind === "pictures" ? 1 : this.desk.shrink;
    const extra = preview && { preview: JSON.stringify(preview), edition: view.edition };
    return this.shots.get([frame, shrink, extra], async () => {
      const response = await request("picture", { frame, shrink, ...extra });
      const { time, size } = JSON.parse(response.headers.get("X-Frame") ?? "");
      return { picture: await createImageBitmap(await response.blob()), time, size };
    });
  }

  /** @param {number} frame */
  async outlines(frame) {
    const { edition, task } = this.desk.view;
    if (task?.frame === frame) return task.outlines;
    const first = frame - (frame % BATCH);
    const load = () => ask("outlines", { first, last: first + BATCH - 1 });
    return (await this.batches.get([first, edition], load))[frame] ?? [];
  }
}
