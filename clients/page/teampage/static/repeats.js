// A double click, or a key that is held down, is one action. The first press changes the page, so a second would land
// on whatever has come under the pointer or has been given the focus.

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

export function ignoreRepeats() {
  for (const type of /** @type {const} */ (["mousedown", "click"])) {
    addEventListener(
      type,
      (event) => {
        const { target } = event;
        const acts = target instanceof HTMLDialogElement || (target instanceof Element && target.closest("a, button"));
        if (event.detail > 1 && acts) ignore(event);
      },
      { capture: true },
    );
  }
  addEventListener(
    "keydown",
    (event) => {
      const breaksLine = event.target instanceof HTMLTextAreaElement && !event.ctrlKey && !event.metaKey;
      if (event.repeat && event.key === "Enter" && !breaksLine) ignore(event);
    },
    { capture: true },
  );
}
