/** Drawing in the picture's coordinates, with lines and letters that keep their size on screen. */

/** @import {Point} from "./types.js" */

const SHADE = "#000a";

export class Pen {
  /** @param {CanvasRenderingContext2D} context @param {DOMMatrix} toScreen */
  constructor(context, toScreen) {
    this.context = context;
    this.toScreen = toScreen;
    context.lineJoin = context.lineCap = "round";
  }

  /** @param {Point} point @returns {Point} */
  at([x, y]) {
    const { a, d, e, f } = this.toScreen;
    return [a * x + e, d * y + f];
  }

  /**
   * @param {Point[][]} rings
   * @param {string} colour As `#rrggbb`.
   * @param {{tint?: number, width?: number, dashed?: boolean, closed?: boolean[]}} [looks]
   */
  shape(rings, colour, { tint = 0, width = 2, dashed = false, closed } = {}) {
    const { context } = this;
    const path = new Path2D();
    rings.forEach((ring, piece) => {
      if (ring.length) path.moveTo(...this.at(ring[0]));
      for (const point of ring) path.lineTo(...this.at(point));
      if (closed?.[piece] ?? true) path.closePath();
    });
    context.save();
    context.fillStyle = context.strokeStyle = colour;
    if (tint) {
      context.globalAlpha = tint;
      context.fill(path, "evenodd");
      context.globalAlpha = 1;
    }
    context.setLineDash(dashed ? [6, 6] : []);
    context.lineWidth = width;
    if (width) context.stroke(path);
    context.restore();
  }

  /** @param {Point[]} points @param {string} colour @param {number} [width] */
  line(points, colour, width = 2) {
    this.shape([points], colour, { width, closed: [false] });
  }

  /** @param {Point} point @param {number} radius @param {string} inside @param {string} [rim] */
  dot(point, radius, inside, rim = SHADE) {
    const { context } = this;
    context.beginPath();
    context.arc(...this.at(point), radius, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: inside, strokeStyle: rim, lineWidth: 1.5 });
    context.fill();
    context.stroke();
  }

  /** A click on the object, or off it. @param {Point} point @param {boolean} on */
  click(point, on) {
    const { context } = this;
    const [x, y] = this.at(point);
    this.dot(point, 8, on ? "#15803d" : "#dc2626", "#fff");
    context.fillStyle = "#fff";
    context.fillRect(x - 4, y - 1, 8, 2);
    if (on) context.fillRect(x - 1, y - 4, 2, 8);
  }

  /** A label above the highest of some points. @param {Point[]} points @param {string} text @param {string} colour */
  tag(points, text, colour) {
    if (!points.length) return;
    const { context } = this;
    const [x, y] = this.at(points.reduce((top, point) => (point[1] < top[1] ? point : top)));
    context.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
    const width = context.measureText(text).width + 12;
    const [left, top] = [x - width / 2, y < 26 && y > -26 ? y + 6 : y - 24];
    context.beginPath();
    context.roundRect(left, top, width, 18, 5);
    context.fillStyle = colour;
    context.fill();
    context.fillStyle = isDark(colour) ? "#fff" : "#0b0d11";
    context.fillText(text, left + 6, top + 13);
  }
}

/** @param {string} colour */
function isDark(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 110;
}

/** The rectangle between two opposite corners. @param {Point} a @param {Point} b @returns {Point[]} */
export function corners(a, b) {
  return [a, [b[0], a[1]], b, [a[0], b[1]]];
}
