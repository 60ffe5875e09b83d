// Selecting lines of a diff, by their numbers, as text or with the arrow keys, and quoting them in a rejection.

import { on } from "./dom.js";
import { open } from "./forms.js";

const MOST_QUOTED = 30;

/** The selected lines, all of one file. @type {HTMLElement[]} */
let picked = [];
/** Where the selection began, and where it has got to. @type {HTMLElement[]} */
let ends = [];
let isDragging = false;

/** @param {Element} inside @returns {HTMLElement[]} */
function linesAround(inside) {
  return [...(inside.closest(".lines")?.querySelectorAll("div.line") ?? [])].map(
    (each) => /** @type {HTMLElement} */ (each),
  );
}

/** Such as `app.py:12-14`. Removed lines have only their old numbers. */
function place() {
  const file = picked[0].closest(".file");
  const kept = picked.map((line) => line.dataset.new).filter(Boolean);
  const numbers = kept.length ? kept : picked.map((line) => line.dataset.old);
  const path = (!kept.length && file?.querySelector(".old-path")) || file?.querySelector(".path");
  const range = numbers.length > 1 ? `${numbers[0]}-${numbers.at(-1)}` : numbers[0];
  return `${path?.textContent}:${range}${kept.length ? "" : " (removed)"}`;
}

/** @param {HTMLElement[]} lines */
function show(lines) {
  for (const line of picked) line.classList.remove("picked");
  picked = lines;
  for (const line of picked) line.classList.add("picked");
  document.querySelector(".quoting output")?.replaceChildren(...(picked.length ? [place()] : []));
}

export function unpick() {
  show([]);
}

/** @param {HTMLElement} line @param {boolean} extend */
function pick(line, extend) {
  const lines = linesAround(line);
  ends = [extend && lines.includes(picked[0]) ? ends[0] : line, line];
  const [first, last] = ends.map((each) => lines.indexOf(each)).sort((one, other) => one - other);
  show(lines.slice(first, last + 1));
}

function followTextSelection() {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  const start = range.startContainer;
  const lines = linesAround(start instanceof Element ? start : (start.parentElement ?? document.body));
  // A selection of whole lines ends at the very start of the next.
  const covered = lines.filter((line) => range.intersectsNode(line));
  if (covered.length > 1 && !range.endOffset && covered.at(-1)?.contains(range.endContainer)) covered.pop();
  ends = [covered[0], covered[covered.length - 1]];
  show(covered);
}

/** @param {HTMLElement} within @param {KeyboardEvent} event */
function moveByKey(within, event) {
  if (event.key === "Escape") return unpick();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const lines = linesAround(within);
  const top = within.parentElement?.querySelector("header")?.getBoundingClientRect().bottom ?? 0;
  const line = lines.includes(picked[0])
    ? lines[lines.indexOf(ends[1]) + step]
    : lines.find((each) => each.getBoundingClientRect().top >= top - 1);
  if (!line) return;
  pick(line, event.shiftKey);
  line.scrollIntoView({ block: "nearest" });
}

function quotation() {
  const sign = (/** @type {HTMLElement} */ line) => (line.dataset.new ? (line.dataset.old ? " " : "+") : "-");
  const quoted = picked.slice(0, MOST_QUOTED).map((line) => `> ${sign(line)} ${line.textContent}`);
  return [place(), ...quoted, ...(picked.length > MOST_QUOTED ? ["> …"] : [])].join("\n");
}

async function quote() {
  if (!picked.length) return;
  const text = quotation();
  const field = () => document.querySelector('.verdict form[action$="/reject"] textarea');
  if (!field()) await open(/** @type {HTMLElement} */ (document.querySelector('.verdict [data-key="reject"]')));
  const reason = field();
  if (!(reason instanceof HTMLTextAreaElement)) return;
  reason.value = `${reason.value.trimEnd()}\n\n${text}\n`.trimStart();
  reason.dispatchEvent(new Event("input", { bubbles: true }));
  reason.focus();
  reason.scrollTop = reason.scrollHeight;
  unpick();
}

export function handleQuoting() {
  on("mousedown", ".line", (line, event) => {
    if (event.button) return;
    if (event.target !== line) return unpick();
    event.preventDefault();
    getSelection()?.removeAllRanges();
    line.closest(".lines").focus({ preventScroll: true });
    // A finger has no Shift key, so its second tap extends.
    pick(line, event.shiftKey || (matchMedia("(pointer: coarse)").matches && picked.length === 1));
    isDragging = true;
  });
  on("mouseover", ".line", (line) => isDragging && line.closest(".lines").contains(picked[0]) && pick(line, true));
  addEventListener("mouseup", () => {
    isDragging = false;
  });
  document.addEventListener("selectionchange", followTextSelection);
  on("keydown", ".lines", moveByKey);
  on("click", "[data-quote]", quote);
}
