// The random folder under which this run serves the page. The cookie is sent only there; guard.py says why.
// It is kept in localStorage, which other ports cannot read, and where the tabs of an earlier run find it.

const KEY = "base";

/** @param {string} path */
export function underBase(path) {
  return `${localStorage.getItem(KEY) ?? ""}${path}`;
}

/** Where to send a request. It names this tab's board, since the port may serve another by now. @param {string} path */
export function onThisBoard(path) {
  const url = new URL(underBase(path), location.origin);
  url.searchParams.set("board", document.body.dataset.board ?? "");
  return url;
}

/** This tab's address under the base, whichever folder it was opened in. */
export function addressUnderBase() {
  return underBase(location.pathname.match(/\/[a-z]{1,12}$/)?.[0] ?? "/") + location.search + location.hash;
}

/** For a page that the server has let in, and so has told the base. */
export function enterBase() {
  localStorage.setItem(KEY, document.body.dataset.base ?? "");
  history.replaceState(null, "", addressUnderBase());
}
