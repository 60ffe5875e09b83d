// The keyboard.

import { on } from "./dom.js";
import { close } from "./forms.js";

/** @param {number} step */
function moveRow(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const present = rows.findIndex((row) => row.contains(document.activeElement));
  const row = present < 0 ? rows.find((each) => each.getBoundingClientRect().top > 0) : rows[present + step];
  /** @type {HTMLElement | null | undefined} */ (row?.querySelector("a, button"))?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

/** @param {string} key @returns {HTMLElement | null | undefined} */
function targetOf(key) {
  if (key === "a") return document.activeElement?.closest("[data-row]")?.querySelector("[data-form]");
  return document.querySelector(`[data-shortcut="${CSS.escape(key)}"]`);
}

export function handleKeys() {
  on("keydown", "form.action", (form, event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    else if (event.key === "Escape") close(form);
    else return;
    event.preventDefault();
  });
  on("keydown", "body", (_, event) => {
    const taken =
      event.target.closest("input, textarea, select, form.action") || document.querySelector("dialog[open]");
    if (taken || event.ctrlKey || event.metaKey || event.altKey) return;
    const target = targetOf(event.key);
    if (event.key === "j" || event.key === "k") moveRow(event.key === "j" ? 1 : -1);
    else if (target instanceof HTMLInputElement) target.focus();
    else if (target) target.click();
    else if (event.key === "/") location.assign("board#filter");
    else return;
    event.preventDefault();
  });
}
