/** The first screen: the folder's files, a place to drop others, and the camera. */

import { act, address, ask, complain, request, send } from "./api.js";
import { startCamera } from "./camera.js";
import { askFor, button, count, dialog, fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { notify } from "./notices.js";

/** @import {Desk} from "./desk.js" */

/** @typedef {{name: string, path: string, kind: string, note: string}} Entry */
/** @typedef {{trail: {name: string, path: string}[], entries: Entry[], more: number, pictures: number}} Listing */

/** @type {Record<string, string>} */
const ICONS = { folder: "folder", video: "film", picture: "picture", result: "result" };

const STEPS = [
  ["Click", "an object in any frame"],
  ["Track", "it, and correct what is wrong"],
  ["Export", "a video, labels or measurements"],
];

let folder = "";

/** @param {Desk} desk */
export function homeScreen(desk) {
  const chooser = h("input", { type: "file", hidden: true, multiple: true });
  chooser.onchange = () => upload([...(chooser.files ?? [])]);
  const stream = () =>
    askFor("Watch a stream", "Its address, or a camera's number", "rtsp://…", (source) =>
      send("watch", { source }),
    );
  const files = h("section", { class: "files" });
  const opening = h("p", { class: "hint waiting", role: "status" });
  let listed = false;
  desk.on(["view"], () => {
    opening.hidden = !desk.view.opening;
    opening.textContent = `Opening ${desk.view.opening}…`;
    // A file that was named on the command line opens sooner if no others are being looked at.
    if (listed || desk.view.opening) return;
    listed = true;
    list(files, folder).catch(() => list(files, "").catch(complain));
  });
  return h(
    "main",
    { class: "home" },
    h("header", {}, h("img", { src: "static/logo.svg", alt: "" }), "Tracker studio"),
    h("h1", {}, "Follow anything through a video"),
    h("ol", {}, ...STEPS.map(([verb, rest]) => h("li", {}, h("b", {}, verb), ` ${rest}`))),
    h(
      "div",
      { class: "ways" },
      card("upload", "Choose a file", "or drop a video or picture here", () => chooser.click()),
      card("camera", "Use the camera", "Follow, hide or cut out, live", startCamera),
      card("link", "Watch a stream", "RTSP, HTTP or an attached camera", stream),
    ),
    chooser,
    opening,
    files,
  );
}

/** @param {string} picture @param {string} title @param {string} about @param {() => unknown} does */
function card(picture, title, about, does) {
  const element = button(title, does, { icon: picture, class: "card" });
  element.append(h("small", {}, about));
  return element;
}

/** @param {HTMLElement} element @param {string} path */
async function list(element, path) {
  /** @type {Listing} */
  const { trail, entries, more, pictures } = await ask("files", { path });
  folder = path;
  const enter = (/** @type {string} */ path) => list(element, path).catch(complain);
  const crumbs = trail.map(({ name, path }) => button(name, () => enter(path)));
  const asVideo = button(`Open these ${count(pictures, "picture")} as a video`, () => open(path), {
    icon: "film",
  });
  const tiles = entries.map(({ name, path, kind, note }) => {
    const face = h("div", { class: "face" }, icon(ICONS[kind]));
    if (kind === "video" || kind === "picture") {
      const attributes = { src: address("thumbnail", { path }), alt: "", loading: "lazy" };
      const picture = h("img", { ...attributes, error: () => picture.remove() });
      face.append(picture);
    }
    const click = () => (kind === "folder" ? enter(path) : open(path));
    const words = [h("span", {}, name), h("small", {}, note)];
    return h("button", { class: "tile", title: name, click }, face, ...words);
  });
  fill(
    element,
    h("header", {}, h("nav", { "aria-label": "Folder" }, ...crumbs), pictures > 1 && asVideo),
    h("div", { class: "tiles" }, ...tiles),
    !entries.length && h("p", { class: "empty" }, "This folder has no videos or pictures."),
    more > 0 && h("p", { class: "faint" }, `And ${count(more, "more file")}.`),
  );
}

/** @param {import("./types.js").Question} question */
export function putQuestion({ path, option, choices, chosen }) {
  const answer = (/** @type {string} */ choice) => {
    box.close();
    act("open", { path, choices: { ...chosen, [option]: choice } });
  };
  const buttons = choices.map((choice) => button(choice, () => answer(choice)));
  const box = dialog(`Which ${option} of ${path}?`, h("div", { class: "chips" }, ...buttons));
}

/** @param {string} path */
function open(path) {
  return act("open", { path });
}

/** Copy files into the studio's folder, and open the last. @param {File[]} files */
export async function upload(files) {
  try {
    let path = "";
    for (const file of files) {
      await ask("room_for", { name: file.name, size: file.size });
      notify(`Copying ${file.name} into the studio's folder…`);
      const response = await request("upload", { name: file.name }, { method: "PUT", body: file });
      path = await response.json();
    }
    if (path) await open(path);
  } catch (error) {
    complain(/** @type {Error} */ (error));
  }
}
