// What the page says by itself: the outcome of an action, and trouble with the line.

import { byId, parse } from "./dom.js";

const SHORT = 4000;
const LONG = 12000;

/** @param {string} html */
export function toast(html) {
  const notice = parse(html);
  byId("toasts").append(notice);
  setTimeout(() => notice.remove(), notice.matches(".refusal, :has(.warning)") ? LONG : SHORT);
}

/** @param {string} html Empty when all is well. */
export function trouble(html) {
  if (byId("trouble").innerHTML !== html) byId("trouble").innerHTML = html;
  document.body.dataset.line = html ? "cut" : "live";
}

/** All but a modal dialog is dimmed and unread while one is open, so the notices go where the user is. */
export function followDialogs() {
  const notices = byId("notices");
  const follow = () => (document.querySelector("dialog[open]") ?? document.body).append(notices);
  new MutationObserver(follow).observe(document.body, { attributeFilter: ["open"], subtree: true });
}
