/** The browser's own camera. Its pictures go to the server one at a time, so none ever waits. */

import { complain, request, send } from "./api.js";

const WISH = { video: { width: { ideal: 1280 }, height: { ideal: 720 } }, audio: false };
const JPEG_QUALITY = 0.85;

/** @type {Record<string, string>} */
const REASONS = {
  NotAllowedError:
    "The browser may not use the camera. Allow it beside the address, and try again.",
  NotFoundError: "The browser finds no camera. Plug one in, and try again.",
  NotReadableError: "The camera is busy. Close the other program that uses it, and try again.",
};

export class Camera {
  /** @param {HTMLVideoElement} video @param {MediaStream} stream */
  constructor(video, stream) {
    this.video = video;
    this.stream = stream;
    /** When the newest picture came, and when the last one that was taken did. */
    this.arrived = performance.now();
    this.taken = 0;
    this.period = 1000 / (stream.getVideoTracks()[0].getSettings().frameRate || 30);
    this.wake = () => {};
    /** @type {VideoFrameRequestCallback} */
    const tick = (now, { presentationTime }) => {
      this.arrived = Math.min(presentationTime, now);
      this.wake();
      video.requestVideoFrameCallback(tick);
    };
    video.requestVideoFrameCallback(tick);
  }

  static async open() {
    const stream = await navigator.mediaDevices.getUserMedia(WISH).catch((error) => {
      throw new Error(REASONS[error.name] ?? `The camera did not start: ${error.message}`);
    });
    const video = Object.assign(document.createElement("video"), { muted: true });
    video.srcObject = stream;
    await video.play();
    return new Camera(video, stream);
  }

  /** Draw the newest picture not yet taken on `canvas`, and give it as a JPEG.
   * @param {HTMLCanvasElement} canvas */
  async take(canvas) {
    // A picture that is half as old as it will get adds more delay than waiting for the next.
    if (this.arrived === this.taken || performance.now() - this.arrived > this.period / 2) {
      // A tab that is out of sight hears of no pictures, but a recording must go on.
      await new Promise((resume) => {
        this.wake = () => resume(null);
        setTimeout(resume, 200);
      });
    }
    if (!this.stream.active) throw new Error("The camera has stopped. Was it unplugged?");
    this.taken = this.arrived;
    const { videoWidth: width, videoHeight: height } = this.video;
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    canvas
      .getContext("2d", { alpha: false, willReadFrequently: true })
      ?.drawImage(this.video, 0, 0);
    // `toBlob` waits until the page is idle, which can take several frames.
    return canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1];
  }

  close() {
    for (const track of this.stream.getTracks()) track.stop();
  }
}

/** @type {Camera | null} Opened on the first screen, for the live screen to take over. */
let started = null;

export async function startCamera() {
  try {
    started = await Camera.open();
    await send("camera", { picture: await started.take(document.createElement("canvas")) });
  } catch (error) {
    started?.close();
    started = null;
    complain(/** @type {Error} */ (error));
  }
}

/** The camera that was started, or after a reload a new one. */
export async function takeOverCamera() {
  const camera = started ?? (await Camera.open());
  started = null;
  return camera;
}

/** Send a picture, if there is one, and wait for the next frame that has been tracked.
 * @param {{after: number, shrink: number, object: number}} query @param {string} picture @param {AbortSignal} signal */
export async function exchange(query, picture, signal) {
  const response = await request("live", query, { method: "POST", body: picture, signal });
  if (response.status === 204) return null;
  const parts = await response.formData();
  const bitmap = (/** @type {string} */ name) => {
    const part = parts.get(name);
    return part instanceof Blob ? createImageBitmap(part) : null;
  };
  /** @type {{frame: number, age: number, outlines: import("./types.js").Outline[]}} */
  const facts = JSON.parse(await /** @type {Blob} */ (parts.get("facts")).text());
  return { ...facts, picture: await bitmap("picture"), panels: await bitmap("panels") };
}
