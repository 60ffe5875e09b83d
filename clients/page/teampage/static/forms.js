// Forms: opening one under its row, sending it, showing a refusal where it was typed, and going on from there.

import { onThisBoard } from "./base.js";
import { dialog, on, parse } from "./dom.js";
import * as drafts from "./drafts.js";
import { redraw } from "./live.js";
import { toast } from "./notices.js";

export const UNREACHED =
  '<div class="refusal" role="alert"><p><code>team board</code> did not answer. Try again when the page is live; nothing is done twice.</p></div>';
const TOO_LONG = '<div class="refusal" role="alert"><p>That is too long; a text may have 256 KiB.</p></div>';

/** @typedef {{form?: string, sheet?: string, lines?: string, done?: string, refusal?: string}} Answer */

/** @type {WeakMap<HTMLFormElement, HTMLElement>} */
const openers = new WeakMap();
/** The names of the fields in each form's last request. @type {WeakMap<HTMLFormElement, string[]>} */
const lastSent = new WeakMap();

/** It is empty if no answer came. @param {string} address @param {object} [fields] @returns {Promise<Answer>} */
export async function request(address, fields) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  try {
    const response = await fetch(onThisBoard(address), fields && post);
    return response.status === 413 ? { refusal: TOO_LONG } : await response.json();
  } catch {
    return {};
  }
}

/** @param {string} address @param {string} html */
function formFrom(address, html) {
  const form = /** @type {HTMLFormElement} */ (parse(html));
  form.dataset.address = address.replace(/&rev=\d+/, "");
  return form;
}

/** @param {HTMLFormElement} form @param {HTMLElement | undefined} opener */
function enter(form, opener) {
  if (opener) openers.set(form, opener);
  const toFill = drafts
    .fieldsOf(form)
    .find((each) => each.type !== "hidden" && !(each instanceof HTMLSelectElement && each.value));
  // With nothing to type, the form takes the focus and not its button, so that a second Enter signs nothing unread.
  (toFill ?? form).focus({ preventScroll: true });
  form.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLElement} content */
function showInSheet(content) {
  dialog("compose").replaceChildren(content);
  dialog("compose").showModal();
}

/** @param {HTMLElement} button */
export async function open(button) {
  const address = button.dataset.form ?? "";
  const answer = await request(`/forms/${address}`);
  if (!answer.form) return toast(answer.refusal ?? UNREACHED);
  const form = formFrom(address, answer.form);
  if (drafts.restore(form)) form.querySelector(".restored")?.removeAttribute("hidden");
  // The row may have gone while the form was on its way.
  const host = button.isConnected && button.closest("[data-host]");
  if (host) {
    host.querySelector("form.action")?.remove();
    host.append(form);
  } else showInSheet(form);
  enter(form, button);
}

/** The form anew, for the card as it now is, with what was typed. */
async function lookAgain(/** @type {HTMLFormElement} */ stale, /** @type {string} */ refusedAt) {
  const address = stale.dataset.address ?? "";
  const answer = await request(`/forms/${address}`);
  if (!answer.form) return refuse(stale, answer.refusal ?? UNREACHED);
  const form = formFrom(address, answer.form);
  drafts.fill(form, drafts.typed(stale));
  // What was typed hides the card's own text, which has been compared with it only up to the refusal.
  if ("amends" in form.dataset) drafts.fill(form, { rev: refusedAt });
  drafts.keep(form);
  stale.replaceWith(form);
  enter(form, openers.get(stale));
}

/** @param {HTMLFormElement} form */
export function close(form) {
  if (form.parentElement instanceof HTMLDialogElement) form.parentElement.close();
  if (form.isConnected && (document.activeElement === document.body || form.contains(document.activeElement))) {
    const opener = openers.get(form);
    const around = /** @type {HTMLElement | null | undefined} */ (form.parentElement?.closest('[tabindex="-1"]'));
    const link = form.closest("[data-row]")?.querySelector("a");
    (opener?.isConnected ? opener : (link ?? around))?.focus({ preventScroll: true });
  }
  form.remove();
  redraw();
}

/** @param {HTMLFormElement} form */
function discard(form) {
  drafts.forget(form);
  close(form);
}

/** In the form; or as a notice, if that was closed while it was being sent. @param {HTMLFormElement} form @param {string} html */
function refuse(form, html) {
  const outcome = form.querySelector(".outcome");
  if (!outcome || !form.checkVisibility()) return toast(html);
  if (outcome.contains(document.activeElement)) form.focus({ preventScroll: true });
  outcome.replaceChildren(parse(html));
  outcome.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLFormElement} form @returns {Record<string, string>} */
function toSend(form) {
  const amends = "amends" in form.dataset;
  const given = drafts.fieldsOf(form).filter((each) => (amends ? each.type === "hidden" : each.value));
  return { ...drafts.valuesOf(given), ...(amends && drafts.typed(form)) };
}

/** @param {HTMLFormElement} form @param {Record<string, string>} fields */
async function submit(form, fields = toSend(form)) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  lastSent.set(form, Object.keys(fields));
  drafts.keep(form);
  const answer = await request(new URL(form.action).pathname, fields);
  form.ariaBusy = null;
  if (answer.done) {
    discard(form);
    return toast(answer.done);
  }
  // With nothing typed, a draft is only for sending again what may have arrived.
  if (answer.refusal && !Object.keys(drafts.typed(form)).length) drafts.forget(form);
  refuse(form, answer.refusal ?? UNREACHED);
}

/** The refusal has compared only the fields that were sent, so one that was typed in since is compared first. */
function saveOver(/** @type {HTMLFormElement} */ form, /** @type {string} */ rev) {
  const fields = toSend(form);
  const wereCompared = Object.keys(fields).every((name) => lastSent.get(form)?.includes(name));
  submit(form, wereCompared ? { ...fields, rev } : fields);
}

export function handleForms() {
  on("click", "[data-form]", open);
  on("click", "[data-cancel]", (button) => discard(button.form));
  on("input", "form.action", drafts.keep);
  on("submit", "form.action", (form, event) => {
    event.preventDefault();
    submit(form);
  });
  on("click", "[data-look-again]", (button) => lookAgain(button.form, button.dataset.lookAgain));
  on("click", "[data-over]", (button) => saveOver(button.form, button.dataset.over));
  on("click", "[data-send-anew]", ({ form }) => {
    drafts.fill(form, { key: crypto.randomUUID() });
    submit(form);
  });
  on("click", "[data-ack]", async (button) => {
    const answer = await request("/actions/ack", { ids: button.dataset.ack, key: crypto.randomUUID() });
    if (!answer.done) toast(answer.refusal ?? UNREACHED);
  });
  on("click", "[data-sheet]", async (button) => {
    const answer = await request(button.dataset.sheet);
    if (answer.sheet) showInSheet(parse(answer.sheet));
    else toast(answer.refusal ?? UNREACHED);
  });
}
