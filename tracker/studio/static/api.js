/** Talking to the server. Addresses are relative, so each carries the token in the page's own. */

import { clearErrors, notify } from "./notices.js";

/** @import {View} from "./types.js" */

const BUSY_POLL_MS = 120;
const IDLE_POLL_MS = 700;
const GONE = "The studio has stopped. Your work is saved; its terminal says more.";

/** @type {View | null} */
let view = null;
let viewText = "";
/** @type {(view: View) => void} */
let listener = () => {};
/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let waiting = 0;
let wake = () => {};

/** A request for the session that the page shows. It throws the server's reason if refused.
 * @param {string} path @param {Record<string, unknown>} [query] @param {RequestInit} [options] */
export async function request(path, query = {}, options = {}) {
  const response = await fetch(address(path, query), options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(GONE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} path @param {Record<string, unknown>} [query] */
export function address(path, query = {}) {
  const pairs = Object.entries({ session: view?.session ?? 0, ...query });
  return `${path}?${new URLSearchParams(pairs.map(([name, value]) => [name, String(value)]))}`;
}

/** Something that changes nothing. @param {string} name @param {object} [values] @returns {Promise<any>} */
export async function ask(name, values = {}) {
  const options = { method: "POST", body: JSON.stringify(values) };
  return (await request(`ask/${name}`, {}, options)).json();
}

/** A command. They reach the server in the order that they were given.
 * @param {string} name @param {object} [values] @returns {Promise<any>} */
export function send(name, values = {}) {
  const session = view?.session;
  const answer = queue.then(async () => {
    const options = { method: "POST", body: JSON.stringify(values) };
    const reply = await (await request(`do/${name}`, { session }, options)).json();
    take(reply.view);
    return reply.value;
  });
  waiting += 1;
  queue = answer
    .catch(() => {})
    .finally(() => {
      waiting -= 1;
    });
  wake(); // a slow command may have something to say meanwhile
  return answer;
}

/** A command whose refusal is shown to the user. It then gives `undefined`.
 * @param {string} name @param {object} [values] */
export function act(name, values = {}) {
  clearErrors();
  return send(name, values).catch(complain);
}

/** @param {Error} error */
export function complain(error) {
  if (error.name !== "AbortError") notify(error.message, { error: true });
}

/** Hear of every change, whether it comes from this tab, another, or work in the background.
 * @param {(view: View) => void} changed */
export async function follow(changed) {
  listener = changed;
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    try {
      take(await (await request("view")).json());
    } catch {
      if (!document.querySelector(".farewell")) complain(new Error(GONE));
    }
    const busy = waiting || view?.task || view?.opening || view?.status;
    await new Promise((resume) => {
      wake = () => resume(null);
      setTimeout(resume, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
    });
  }
}

/** @param {View} next */
function take(next) {
  if (view && next.serial < view.serial) return;
  const text = JSON.stringify({ ...next, serial: 0 });
  view = next;
  if (text === viewText) return;
  viewText = text;
  listener(next);
}
