// A draft is what was typed into a form, with the `rev` that it was typed over and the `key` that it is sent under.
// So a draft that is opened again cannot overwrite what was written meanwhile, nor be carried out a second time.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @param {HTMLFormElement} form @returns {Field[]} */
export function fieldsOf(form) {
  return [...form.querySelectorAll("input, textarea, select")].map((each) => /** @type {Field} */ (each));
}

/** @param {Field[]} fields */
export function valuesOf(fields) {
  return Object.fromEntries(fields.map((each) => [each.name, each.value]));
}

/** What was typed or chosen, and no value that the form came with. @param {HTMLFormElement} form */
export function typed(form) {
  return valuesOf(
    fieldsOf(form).filter((each) => each instanceof HTMLSelectElement || each.value !== each.defaultValue),
  );
}

/** @param {HTMLFormElement} form @param {Record<string, string>} values */
export function fill(form, values) {
  for (const field of fieldsOf(form)) field.value = values[field.name] ?? field.value;
}

/** A draft outlives the version of the work that was `seen`. @param {HTMLFormElement} form */
function place(form) {
  return `draft ${document.body.dataset.board} ${form.dataset.address?.replace(/&seen=\w+/, "")}`;
}

/** @param {HTMLFormElement} form */
export function keep(form) {
  const { key, rev } = valuesOf(fieldsOf(form));
  sessionStorage.setItem(place(form), JSON.stringify({ ...typed(form), key, rev }));
}

/** Returns whether there was a draft. @param {HTMLFormElement} form */
export function restore(form) {
  const draft = sessionStorage.getItem(place(form));
  if (draft) fill(form, JSON.parse(draft));
  return Boolean(draft);
}

/** A form that has been opened since, with a key of its own, keeps its draft. @param {HTMLFormElement} form */
export function forget(form) {
  const { key } = JSON.parse(sessionStorage.getItem(place(form)) ?? "{}");
  if (key === valuesOf(fieldsOf(form)).key) sessionStorage.removeItem(place(form));
}
