// Forms: opening one under its row, keeping its draft, sending it, and showing a refusal where it was typed.

import { underBase } from "./base.js";
import { dialog, on, parse } from "./dom.js";
import { redraw } from "./live.js";
import { toast } from "./notices.js";

const UNREACHED =
  '<div class="refusal" role="alert"><p><code>team board</code> did not answer. Try again when the page is live.</p></div>';
const TOO_LONG = '<div class="refusal" role="alert"><p>That is too long; a text may have 256 KiB.</p></div>';

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @type {WeakMap<HTMLFormElement, HTMLElement>} */
const openers = new WeakMap();

/** @param {string} address @param {object} [fields] @returns {Promise<{form?: string, done?: string, refusal?: string}>} */
async function request(address, fields) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  try {
    const response = await fetch(underBase(address), fields && post);
    return response.status === 413 ? { refusal: TOO_LONG } : await response.json();
  } catch {
    return { refusal: UNREACHED };
  }
}

/** @param {HTMLFormElement} form @returns {Field[]} */
function fieldsOf(form) {
  return [...form.querySelectorAll("input, textarea, select")].map((each) => /** @type {Field} */ (each));
}

/** What was typed or chosen, and no value that the form came with. @param {HTMLFormElement} form */
function typed(form) {
  const changed = fieldsOf(form).filter(
    (each) => each instanceof HTMLSelectElement || each.value !== each.defaultValue,
  );
  return Object.fromEntries(changed.map((each) => [each.name, each.value]));
}

/** @param {HTMLFormElement} form */
function draftKey(form) {
  return `draft ${form.dataset.address}`;
}

/** @param {HTMLElement} button */
async function open(button) {
  const address = button.dataset.form;
  const answer = await request(`/forms/${address}`);
  if (!answer.form) return toast(answer.refusal ?? UNREACHED);
  const form = /** @type {HTMLFormElement} */ (parse(answer.form));
  form.dataset.address = address;
  const draft = JSON.parse(sessionStorage.getItem(draftKey(form)) ?? "{}");
  const fields = fieldsOf(form).filter((each) => each.type !== "hidden");
  for (const field of fields.filter((each) => each.name in draft)) field.value = draft[field.name];
  // The row may have gone while the form was on its way.
  const host = (button.isConnected && button.closest("[data-host]")) || dialog("compose");
  host.querySelector("form.action")?.remove();
  host.append(form);
  if (host instanceof HTMLDialogElement) host.showModal();
  openers.set(form, button);
  // With nothing to type, the form takes the focus and not its button, so that a second Enter signs nothing unread.
  (fields.find((each) => !(each instanceof HTMLSelectElement && each.value)) ?? form).focus({ preventScroll: true });
  form.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLFormElement} form */
export function close(form) {
  if (form.parentElement instanceof HTMLDialogElement) form.parentElement.close();
  if (document.activeElement === document.body || form.contains(document.activeElement)) {
    openers.get(form)?.focus({ preventScroll: true });
  }
  form.remove();
  redraw();
}

/** @param {HTMLFormElement} form */
function discard(form) {
  sessionStorage.removeItem(draftKey(form));
  close(form);
}

/** @param {HTMLFormElement} form */
async function submit(form) {
  if (form.ariaBusy) return;
  const amends = "amends" in form.dataset;
  const given = fieldsOf(form).filter((each) => (amends ? each.type === "hidden" : each.value));
  const fields = { ...Object.fromEntries(given.map((each) => [each.name, each.value])), ...(amends && typed(form)) };
  form.ariaBusy = "true";
  const answer = await request(new URL(form.action).pathname, fields);
  form.ariaBusy = null;
  if (answer.done) {
    discard(form);
    toast(answer.done);
  } else form.querySelector(".outcome")?.replaceChildren(parse(answer.refusal ?? UNREACHED));
}

export function handleForms() {
  on("click", "[data-form]", open);
  on("click", "[data-cancel]", (button) => discard(button.form));
  on("input", "form.action", (form) => sessionStorage.setItem(draftKey(form), JSON.stringify(typed(form))));
  on("submit", "form.action", (form, event) => {
    event.preventDefault();
    submit(form);
  });
  on("click", "[data-ack]", async (button) => {
    const answer = await request("/actions/ack", { ids: button.dataset.ack });
    if (answer.refusal) toast(answer.refusal);
  });
}
