// The stream of updates for the address in the location bar.

import { onThisBoard } from "./base.js";
import { byId } from "./dom.js";
import { morph } from "./morph.js";
import { showTrouble } from "./notices.js";

const RETRY = 1500;
/** The server writes every five seconds. A stream that is silent for much longer is dead, though it has not closed. */
const LONGEST_SILENCE = 20000;
const CUT_OFF =
  '<div class="refusal"><p>Cut off from <code>team board</code>. This is how things last stood. Trying again…</p></div>';
const RESTARTED =
  '<div class="refusal"><p>Cut off: <code>team board</code> has been restarted. Open its new link.</p></div>';

/** @type {EventSource | undefined} */
let stream;
let timer = 0;
/** @type {{title?: string, page?: string, card?: string, refusal?: string}} */
const latest = {};

/** Draws again what was last sent, which clears away a row that was kept only for its form. */
export function redraw(parts = latest) {
  if (parts.title) document.title = parts.title;
  if (parts.page) morph(byId("page"), parts.page);
  if (parts.card) morph(byId("card-view"), parts.card);
  document.dispatchEvent(new Event("drawn"));
}

/** Until the stream sends the card in the address, the drawer says that it has none. */
export function forgetCard() {
  latest.card = "";
  byId("card-view").replaceChildren();
}

function disconnect() {
  stream?.close();
  clearTimeout(timer);
}

/** @param {string} why */
function retry(why) {
  disconnect();
  showTrouble(why);
  timer = setTimeout(connect, RETRY);
}

export function connect() {
  disconnect();
  const query = new URLSearchParams(location.search);
  query.set("tab", document.body.dataset.tab ?? "");
  for (const [name, value] of new URLSearchParams(document.body.dataset.pinned)) query.set(name, value);
  const opened = new EventSource(onThisBoard(`/events?${query}`));
  const watch = () => {
    clearTimeout(timer);
    timer = setTimeout(retry, LONGEST_SILENCE, CUT_OFF);
  };
  opened.onmessage = (event) => {
    const parts = JSON.parse(event.data);
    Object.assign(latest, parts);
    redraw(parts);
    showTrouble(latest.refusal ?? "");
    watch();
  };
  // A stream is closed for good when it is answered with a refusal, and left connecting when nothing answers.
  opened.onerror = () => retry(opened.readyState === EventSource.CLOSED ? RESTARTED : CUT_OFF);
  stream = opened;
  watch();
}

/** A browser allows six connections to a server. So of the hidden tabs only one listens, for its title's count. */
export function listenWhileWanted() {
  let hiding = new AbortController();
  const adjust = () => {
    hiding.abort();
    hiding = new AbortController();
    const { signal } = hiding;
    if (!document.hidden) return connect();
    disconnect();
    const listen = () => {
      connect();
      return new Promise((release) => signal.addEventListener("abort", release));
    };
    navigator.locks.request("hidden stream", { signal }, listen).catch(() => {});
  };
  document.addEventListener("visibilitychange", adjust);
  addEventListener("pagehide", () => {
    hiding.abort();
    disconnect();
  });
  addEventListener("pageshow", (event) => event.persisted && adjust());
  adjust();
}
