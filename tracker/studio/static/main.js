/** Shows the screen that fits the server's session, and passes each new view on to it. */

import { follow } from "./api.js";
import { Desk } from "./desk.js";
import { homeScreen, putQuestion, upload } from "./home.js";
import { unbindAll } from "./keys.js";
import { liveScreen } from "./live.js";
import { notify } from "./notices.js";
import { picturesScreen } from "./pictures.js";
import { videoScreen } from "./video.js";

const SCREENS = {
  home: homeScreen,
  video: videoScreen,
  choosing: videoScreen,
  live: liveScreen,
  pictures: picturesScreen,
};

/** @type {Desk | null} */
let desk = null;
let leaving = new AbortController();
const heardKey = `${location.pathname}heard`;

follow((view) => {
  if (desk?.view.session === view.session) desk.set({ view });
  else if (!document.querySelector(".farewell")) {
    leaving.abort();
    leaving = new AbortController();
    unbindAll();
    document.getElementById("notices")?.replaceChildren();
    desk = new Desk(view, leaving.signal);
    document.title = view.title ? `${view.title} – Tracker studio` : "Tracker studio";
    document.getElementById("app")?.replaceChildren(SCREENS[view.kind](desk));
    const own = desk;
    own.onView(
      ({ question }) => question,
      () => own.view.question && putQuestion(own.view.question),
    );
  }
  // A reload does not repeat old news.
  for (const { id, text, error } of view.notices) {
    if (id <= Number(sessionStorage.getItem(heardKey))) continue;
    sessionStorage.setItem(heardKey, String(id));
    notify(text, { error });
  }
});

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", !desk?.view.borrowed);
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const { items = [], files = [] } = event.dataTransfer ?? {};
  if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    notify("A folder cannot be dropped. Start the studio in it instead.", { error: true });
  } else upload([...files]);
});
