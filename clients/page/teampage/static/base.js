// The random folder under which this run serves the page. The cookie is sent only there; guard.py says why.
// It is kept in localStorage, which other ports cannot read, and where the tabs of an earlier run find it.

const KEY = "base";

/** @param {string} path */
export function underBase(path) {
  return `${localStorage.getItem(KEY) ?? ""}${path}`;
}

/** This tab's address under the base, whichever folder it was opened in. */
export function addressUnderBase() {
  return underBase(location.pathname.endsWith("/board") ? "/board" : "/") + location.search + location.hash;
}

/** For a page that the server has let in, and so has told the base. */
export function enterBase() {
  localStorage.setItem(KEY, document.body.dataset.base ?? "");
  history.replaceState(null, "", addressUnderBase());
}
