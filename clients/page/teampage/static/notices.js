// What the page says by itself: the outcome of an action, and trouble with the connection.

import { byId, parse } from "./dom.js";

const SHORT = 4000;
const LONG = 12000;

let shownTrouble = "";

/** @param {string} html */
export function toast(html) {
  const notice = parse(html);
  byId("toasts").append(notice);
  setTimeout(() => notice.remove(), notice.matches(".refusal, :has(.warning)") ? LONG : SHORT);
}

/** @param {string} html Empty when all is well. */
export function showTrouble(html) {
  if (html !== shownTrouble) byId("trouble").innerHTML = html;
  shownTrouble = html;
  document.body.dataset.connection = html ? "cut" : "live";
}

/** Keeps the notices inside the open dialog, since the rest of the page is then dimmed and hidden from screen readers. */
export function followDialogs() {
  const notices = byId("notices");
  const follow = () => (document.querySelector("dialog[open]") ?? document.body).append(notices);
  new MutationObserver(follow).observe(document.body, { attributeFilter: ["open"], subtree: true });
}
