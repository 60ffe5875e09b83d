// The Plan tab: pointing at a card, or focusing it, lights what it waits on and what waits on it.

import { on } from "./dom.js";

/** @type {HTMLElement | null} */
let chosen = null;

/** @param {HTMLElement} node */
function blockersOf(node) {
  return node.dataset.after?.split(" ") ?? [];
}

function light() {
  for (const each of document.querySelectorAll(".lit")) each.classList.remove("lit");
  if (!chosen?.isConnected) return;
  const id = chosen.dataset.key ?? "";
  const blockers = blockersOf(chosen);
  for (const each of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".node, .graph path"))) {
    const { key, start, end } = each.dataset;
    const related = key ? blockers.includes(key) || blockersOf(each).includes(id) : start === id || end === id;
    if (related) each.classList.add("lit");
  }
}

for (const type of ["pointerover", "focusin"]) {
  on(type, "body", (_, event) => {
    const node = event.target.closest(".node");
    if (node === chosen) return;
    chosen = node;
    light();
  });
}
document.addEventListener("drawn", light);
