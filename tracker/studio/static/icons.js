/** Line icons on a grid of 24. */

/** @type {Record<string, string>} */
const PATHS = {
  absent: "M12 4a8 8 0 100 16 8 8 0 000-16zM6.5 6.5l11 11",
  back: "M14 6l-6 6 6 6",
  backward: "M19 12H5m6-6l-6 6 6 6",
  box: "M4 8V4h4m8 0h4v4m0 8v4h-4m-8 0H4v-4M11 4h2m-2 16h2M4 11v2m16-2v2",
  brush: "M20 4l-9 9m0 0c-3-1-5 1-5 3s-1 3-2 4c5 1 9-2 7-7z",
  camera: "M3 7h12v10H3zm12 4l6-3v8l-6-3",
  check: "M5 13l4 4L19 7",
  click: "M6 4l13 7-6 2-2 6z",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  doubt: "M12 4l9 16H3zm0 6v4m0 3v.01",
  download: "M12 4v11m-5-4l5 5 5-5M5 20h14",
  eye: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zm10-3a3 3 0 100 6 3 3 0 000-6z",
  film: "M4 5h16v14H4zm4 0v14m8-14v14M4 12h4m8 0h4",
  fit: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5",
  folder: "M3 6h6l2 2h10v11H3z",
  forward: "M5 12h14m-6-6l6 6-6 6",
  hidden: "M3 9s3 6 9 6 9-6 9-6M6 13l-2 3m14-3l2 3m-8-1v4",
  keys: "M3 7h18v11H3zm4 4h.01M11 11h.01M15 11h2M8 15h8",
  line: "M6 18L18 6M4 18a2 2 0 104 0 2 2 0 00-4 0zM16 6a2 2 0 104 0 2 2 0 00-4 0z",
  link: "M10 14l4-4m-3-3l1-1a4 4 0 016 6l-1 1m-4 4l-1 1a4 4 0 01-6-6l1-1",
  loop: "M7 15c-5-3-3-10 5-10s11 8 3 10c-3 1-8 1-8-1s4-2 3 2c0 2-2 4-4 4",
  minus: "M5 12h14",
  mirror: "M12 3v18M8 7v10H3zm8 0v10h5z",
  next: "M10 6l6 6-6 6",
  pause: "M8 5v14m8-14v14",
  picture: "M4 5h16v14H4zm0 11l5-5 5 5 2-2 4 4m-5-9h.01",
  plane: "M8 7h8l5 11H3zm4 0v11M6 12h12",
  play: "M7 5l12 7-12 7z",
  plus: "M12 5v14M5 12h14",
  points: "M5 16c0-5 2-8 5-9m4 0c3 1 5 4 5 9M10 5h4v4h-4zM3 16h4v4H3zm14 0h4v4h-4z",
  record: "M12 6a6 6 0 100 12 6 6 0 000-12z",
  redo: "M15 5l5 5-5 5m5-5H10a5 5 0 000 10h2",
  result: "M12 4c5 0 9 4 8 9s-5 8-10 7-7-5-5-9c1-2 3-2 4-4s1-3 3-3z",
  scale: "M3 16L16 3l5 5L8 21zm4-4l2 2m1-5l2 2m1-5l2 2",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zm5 12l5 5",
  sketch: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  stop: "M6 6h12v12H6z",
  tidy: "M9 20l-5-5L14 5l6 6-9 9zm0 0h11M9 10l6 6",
  track: "M12 7a5 5 0 100 10 5 5 0 000-10zm0-5v5m0 10v5M2 12h5m10 0h5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  undo: "M9 5l-5 5 5 5m-5-5h10a5 5 0 010 10h-2",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  zone: "M5 8l9-4 6 8-5 8-11-3z",
};

const SVG = "http://www.w3.org/2000/svg";

/** @param {string} name */
export function icon(name) {
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.ariaHidden = "true";
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return picture;
}
