// The Night tab: when this browser last looked at it. The start then goes into the address, so a reload keeps it.
// It is kept in a cookie, which outlasts a change of port, as localStorage does not.

import { connect } from "./live.js";

const NAME = `team-night-${document.body.dataset.board}`;
/** Looks that are closer together than this are one visit, and show the same night. */
const VISIT = 30 * 60 * 1000;
const DAY = 24 * 3600 * 1000;
const KEPT_DAYS = 90;

/**
 * In milliseconds; 0 for never. `at` is by this browser's clock, and the others by the board's.
 * @typedef {{at: number, seen: number, last: number, earlier: number}} Looks
 * `seen` is how far this visit has seen, and `last` and `earlier` how far the two before it did.
 */

/** The looks as they stand, after the end of a visit that is over. @returns {Looks} */
function looks() {
  const stored = document.cookie.match(`(?:^| )${NAME}=([0-9_]{1,60})(?:;|$)`)?.[1] ?? "";
  const [at = 0, seen = 0, last = 0, earlier = 0] = stored.split("_").map((each) => new Date(+each).getTime() || 0);
  return Date.now() - at > VISIT && seen > last ? { at, seen, last: seen, earlier: last } : { at, seen, last, earlier };
}

/** The board's time up to which the page shows everything, even if it has since been cut off. */
function shownUntil() {
  const { minute, latest } = /** @type {HTMLElement | null} */ (document.querySelector(".night-head"))?.dataset ?? {};
  return Math.max(Date.parse(minute ?? "") || 0, Date.parse(latest ?? "") + 1 || 0);
}

/** Only opening the tab, or using it, counts. One that stands open all night has not been looked at. */
function noteLook() {
  if (document.hidden) return;
  const { seen, last, earlier } = looks();
  const value = [Date.now(), Math.max(seen, shownUntil()), last, earlier].join("_");
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store is not in every browser from 2024
  document.cookie = `${NAME}=${value}; Path=/; Max-Age=${(KEPT_DAYS * DAY) / 1000}; SameSite=Strict`;
}

function chooseStart() {
  const { last, earlier } = looks();
  const url = new URL(location.href);
  document.body.toggleAttribute("data-looked-twice", earlier > 0);
  if (url.searchParams.get("since") || url.searchParams.get("from")) return;
  const look = earlier && url.searchParams.get("look") === "earlier" ? "earlier" : last ? "last" : "first";
  const start = { earlier, last, first: (shownUntil() || Date.now()) - DAY }[look];
  url.searchParams.set("since", new Date(start).toISOString());
  url.searchParams.set("look", look);
  history.replaceState(null, "", url);
  if (!document.hidden) connect();
}

chooseStart();
noteLook();
for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, noteLook, { passive: true });
