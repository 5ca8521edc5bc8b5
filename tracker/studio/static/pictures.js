/** The screen for pictures: mark an example or draw a sketch, and see where it is found. */

import { alternatives } from "./alternatives.js";
import { act } from "./api.js";
import { button, count, fill, h, press, section } from "./dom.js";
import { form } from "./form.js";
import { keyed } from "./keys.js";
import { Player } from "./player.js";
import { commandBox, downloader, downloadList, markingStage, shell, taskBox } from "./shell.js";

/** @import {Desk} from "./desk.js" */
/** @import {Field, Found} from "./types.js" */

/** @type {Field[]} */
const FIELDS = [
  { name: "angle", label: "Most turn, degrees", type: "number", hint: "any" },
  { name: "count", label: "Most matches", type: "number", hint: "all" },
  { name: "tolerance", label: "Tolerance, pixels", type: "number", hint: "no inspection" },
];

/** @param {Desk} desk */
export function picturesScreen(desk) {
  const stage = markingStage(desk);
  new Player(desk);
  desk.on(["frame"], () => stage.fit());
  stage.tools.sketch = {
    release: ({ points, moved }) => moved && act("sketch", { frame: desk.frame, points }),
    paint: (pen, stroke) => stroke && pen.line(stroke.points, "#ffffff", 3),
  };
  const ways = [
    ["click", "Mark an example", "Click one of the things to find"],
    ["sketch", "Draw a sketch", "Draw its outline on the picture"],
  ].map(([tool, title, about]) => {
    const card = button(title, () => desk.set({ tool }), { icon: tool, class: "card" });
    card.append(h("small", {}, about));
    desk.on(["tool"], () => press(card, (desk.tool === "sketch") === (tool === "sketch")));
    return card;
  });

  /** @type {import("./form.js").Values} */
  const values = {};
  const pictures = desk.view.names.length;
  const here = button("Find in this picture", () => act("find", { frame: desk.frame, values }), {
    icon: "search",
    class: "primary wide",
  });
  const everywhere = button(`Find in all ${pictures}`, () => act("find", { frame: null, values }), {
    icon: "folder",
    class: "wide",
  });
  everywhere.hidden = pictures < 2;
  const command = commandBox();
  desk.on(["view"], () => command.show(desk.view.command));

  const previous = button("Previous picture", () => desk.go(desk.wanted - 1), {
    icon: "back",
    bare: true,
  });
  const next = button("Next picture", () => desk.go(desk.wanted + 1), { icon: "next", bare: true });
  const name = h("span");
  desk.on(["frame"], () => {
    name.textContent = `${desk.view.names[desk.frame]}  (${desk.frame + 1} of ${pictures})`;
  });
  const parts = [
    section("What to find", h("div", { class: "stack" }, ...ways)),
    section("How", h("div", { class: "stack" }, ...form(FIELDS, values, () => {}))),
    findings(desk),
    command.element,
    downloadList(desk),
  ];
  return shell(desk, stage, {
    panel: [
      h("div", { class: "scroll" }, ...parts),
      alternatives(desk),
      taskBox(desk, everywhere, keyed("Enter", here)),
    ],
    below: [h("div", { class: "transport" }, keyed("←", previous), keyed("→", next), name)],
  });
}

/** @param {Desk} desk */
function findings(desk) {
  const list = h("div", { class: "found" });
  const collect = downloader(desk);
  const save = button("Download the matches", async () => collect(await act("save_matches")), {
    icon: "download",
    class: "wide",
  });
  const element = section("Found", list, save);
  desk.onView(
    (view) => view.found,
    () => {
      element.hidden = !desk.view.found.length;
      const rows = desk.view.found.map((found) => {
        const row = button(found.name, () => desk.go(found.frame), { tip: found.error });
        const tone = found.failed || found.error ? "bad" : found.count ? "good" : "";
        row.append(h("small", { class: "state", "data-tone": tone }, verdict(found)));
        return row;
      });
      fill(list, ...rows);
      element.scrollIntoView({ block: "nearest" });
    },
  );
  return element;
}

/** @param {Found} found */
function verdict({ count: matches, failed, error }) {
  if (error) return "unreadable";
  return count(matches, "match", "matches") + (failed ? `, ${failed} failed` : "");
}
