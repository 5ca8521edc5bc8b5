/** Choosing what to make from the result, seeing it on the current frame, and downloading it. */

import { act, address, ask, complain } from "./api.js";
import { button, dialog, fill, h, press, relabel, section } from "./dom.js";
import { form } from "./form.js";
import { commandBox, downloader, downloadList, taskBox } from "./shell.js";

/** @import {Desk} from "./desk.js" */
/** @import {Values} from "./form.js" */
/** @import {Download, Product} from "./types.js" */

/** @param {Desk} desk */
export function exportPanel(desk) {
  /** @type {Product | undefined} */
  let product;
  /** @type {Record<string, Values>} Each product remembers its settings. */
  const settings = {};
  /** @type {Set<number>} */
  const leftOut = new Set();
  const catalogue = h("div");
  const about = h("p", { class: "about" });
  const fields = h("div", { class: "stack" });
  const chips = h("div", { class: "chips" });
  const whose = section("Of these objects", chips);
  const options = h("div", { hidden: true }, h("section", {}, about, fields), whose);
  const command = commandBox();
  const collect = downloader(desk, showIfPicture);
  const make = button("Download", async () => collect(await act("make", order())), {
    icon: "download",
    class: "primary wide",
  });

  function order() {
    const ids = desk.view.objects.map(({ id }) => id);
    const objects = leftOut.size ? ids.filter((id) => !leftOut.has(id)) : null;
    const values = { ...settings[product?.id ?? ""] };
    return { name: product?.id ?? "", values, objects, span: desk.span };
  }

  async function refresh() {
    const active = desk.tab === "Export" && product;
    const shown = active && product?.group === "Video" && desk.view.tracked ? order() : null;
    if (JSON.stringify(shown) !== JSON.stringify(desk.preview)) desk.set({ preview: shown });
    make.disabled = !product || !(desk.view.tracked || desk.hasMarks);
    relabel(make, desk.hasMarks ? "Track, then download" : "Download");
    // Until its marks are tracked, the saved file is not what would be downloaded.
    if (desk.hasMarks || !desk.view.tracked) command.show("");
    else if (active) command.show(await ask("command_line", order()).catch(() => ""));
  }

  /** @param {Product} chosen @param {HTMLElement} chip */
  function choose(chosen, chip) {
    product = chosen;
    for (const other of catalogue.querySelectorAll("button")) press(other, other === chip);
    options.hidden = false;
    about.textContent = chosen.about;
    settings[chosen.id] ??= {};
    fill(fields, ...form(chosen.fields, settings[chosen.id], refresh));
    fields.scrollIntoView({ block: "nearest" });
    refresh();
  }

  desk.on(["tab"], async () => {
    if (desk.tab !== "Export" || catalogue.firstChild) return;
    /** @type {Product[]} */
    const products = (await ask("products").catch(complain)) ?? [];
    const groups = [...new Set(products.map(({ group }) => group))].map((group) => {
      const own = products.filter((one) => one.group === group);
      const choices = own.map((one) => {
        const chip = button(one.title, () => choose(one, chip), { tip: one.about });
        return chip;
      });
      return section(group, h("div", { class: "chips" }, ...choices));
    });
    fill(catalogue, ...groups);
  });
  desk.onView(
    ({ objects }) => objects.map(({ id, title }) => [id, title]),
    () => {
      whose.hidden = desk.view.objects.length < 2;
      const boxes = desk.view.objects.map(({ id, title }) => {
        const change = () => {
          if (!leftOut.delete(id)) leftOut.add(id);
          refresh();
        };
        const box = h("input", { type: "checkbox", checked: !leftOut.has(id), change });
        return h("label", { class: "flag" }, box, title);
      });
      fill(chips, ...boxes);
    },
  );
  desk.on(["tab", "span"], refresh);
  desk.onView(({ edition, saved }) => [edition, saved], refresh);
  const parts = [catalogue, options, command.element, downloadList(desk)];
  return h("div", {}, h("div", { class: "scroll" }, ...parts), taskBox(desk, make));
}

/** @param {Download} download */
function showIfPicture({ id, name }) {
  if (!name.endsWith(".png")) return;
  dialog(name, h("img", { class: "plot", src: address(`download/${id}`), alt: "The plot" }));
}
