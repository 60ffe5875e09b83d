// The page's start, and what its address holds: the open card and the board's filter.

import { enterBase } from "./base.js";
import { dialog, on } from "./dom.js";
import { handleForms } from "./forms.js";
import { handleKeys } from "./keys.js";
import { connect, forgetCard, listenWhileWanted } from "./live.js";
import { followDialogs } from "./notices.js";
import { ignoreRepeats } from "./repeats.js";

const YEAR = 365 * 24 * 3600;

/** The address with these fields set, and the empty ones taken out. @param {Record<string, unknown>} fields */
function address(fields) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(fields)) {
    if (value) url.searchParams.set(name, String(value));
    else url.searchParams.delete(name);
  }
  return url;
}

function cardInAddress() {
  return new URLSearchParams(location.search).get("card");
}

function showCardOfAddress() {
  if (!cardInAddress()) return dialog("card").close();
  dialog("card").showModal();
  dialog("card").focus();
}

/** A field that has been typed in no longer follows its HTML. */
function showFilterOfAddress() {
  const query = new URLSearchParams(location.search);
  for (const field of document.querySelectorAll("form.filter [name]")) {
    /** @type {HTMLInputElement} */ (field).value = query.get(field.getAttribute("name") ?? "") ?? "";
  }
}

function followAddress() {
  forgetCard();
  showFilterOfAddress();
  showCardOfAddress();
  connect();
}

on("click", "a[data-card]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", address({ card: link.dataset.card }));
  followAddress();
});
addEventListener("popstate", followAddress);
dialog("card").addEventListener("close", () => {
  if (dialog("card").open || !cardInAddress()) return;
  history.pushState(null, "", address({ card: null }));
  followAddress();
});

on("input", "form.filter", (form) => {
  history.replaceState(null, "", address({ ...Object.fromEntries(new FormData(form)), cursor: null }));
  connect();
});
on("submit", "form.filter", (_, event) => event.preventDefault());

on("click", "[data-dialog]", (button) => dialog(button.dataset.dialog).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("mousedown", "dialog", (open, event) => {
  const { left, right, top, bottom } = open.getBoundingClientRect();
  const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (event.target === open && outside) open.close();
});
on("click", "[data-copy]", async (button) => {
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.firstElementChild.firstElementChild.setAttribute("href", "#icon-check");
});
on("click", "[data-theme-switch]", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  // biome-ignore lint/suspicious/noDocumentCookie: the server reads it, so the first paint is in the right theme
  document.cookie = `team-theme=${dataset.theme}; Path=/; Max-Age=${YEAR}; SameSite=Strict`;
});

enterBase();
// The token has been exchanged for a cookie, and should not be in the location bar when the page is shown to others.
history.replaceState(null, "", address({ token: null }));
ignoreRepeats();
followDialogs();
handleForms();
handleKeys();
showCardOfAddress();
listenWhileWanted();
