// The review of a card's work: opening and colouring its files.

import { on } from "./dom.js";
import { request, UNREACHED } from "./forms.js";
import { toast } from "./notices.js";
import { handleQuoting, unpick } from "./quoting.js";

/** @param {HTMLElement} button */
async function openFile(button) {
  const file = /** @type {HTMLElement} */ (button.closest(".file"));
  const answer = await request(`${file.dataset.lines}${button.dataset.open ? "&whole" : ""}`);
  if (answer.lines === undefined) return toast(answer.refusal ?? UNREACHED);
  const lines = /** @type {HTMLElement} */ (file.querySelector(".lines"));
  delete file.dataset.uncoloured;
  unpick();
  lines.innerHTML = answer.lines;
  (button.closest(".folded") ?? button).remove();
  lines.focus({ preventScroll: true });
}

/** The lines themselves stay, and so does a selection of them. @param {HTMLElement} file */
async function colour(file) {
  const { lines } = await request(file.dataset.lines ?? "");
  if (!lines || !("uncoloured" in file.dataset)) return;
  const template = document.createElement("template");
  template.innerHTML = lines;
  const coloured = template.content.querySelectorAll("code");
  for (const [index, code] of file.querySelectorAll(".line code").entries()) code.replaceWith(coloured[index]);
  delete file.dataset.uncoloured;
}

/** One at a time, and only while it is near the screen, so that a jump to the end does not wait for the rest. */
function colourWhatComesIntoSight() {
  /** @type {Set<HTMLElement>} */
  const near = new Set();
  let isBusy = false;
  const observer = new IntersectionObserver(
    async (entries) => {
      for (const { target, isIntersecting } of entries) {
        near[isIntersecting ? "add" : "delete"](/** @type {HTMLElement} */ (target));
      }
      if (isBusy) return;
      isBusy = true;
      for (const file of near) {
        observer.unobserve(file);
        near.delete(file);
        await colour(file);
      }
      isBusy = false;
    },
    { rootMargin: "100% 0px" },
  );
  for (const file of document.querySelectorAll("[data-uncoloured]")) observer.observe(file);
}

on("click", "[data-open]", openFile);
colourWhatComesIntoSight();
handleQuoting();
