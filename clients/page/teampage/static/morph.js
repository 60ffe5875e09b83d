// Brings the document in line with new HTML by changing only what differs, so that scroll, focus, selection and
// half-typed text stay as they are. Elements are matched by `data-key` or id, and otherwise by their order.
// One marked `data-same` stands for a row that the server knows to be unchanged.

const FORM = "form.action";

/** @param {Element} element @param {string} html */
export function morph(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const row = document.activeElement?.closest("[data-row]");
  const neighbours = [row?.nextElementSibling, row?.previousElementSibling];
  const focused = document.activeElement;
  const around = [...document.querySelectorAll('[tabindex="-1"]')].filter((each) => each.contains(focused));
  morphChildren(element, template.content);
  if (focused?.isConnected) return;
  // The focus goes to a row's link or to what was around it, and never to a button, where Enter would act.
  const rows = [row, ...neighbours].filter((each) => each?.isConnected);
  const successor = rows[0]?.querySelector("a") ?? around.findLast((each) => each.isConnected);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/** Text goes with the element before it, so that a row which comes or goes moves no other. @param {Node} parent */
function keyedChildren(parent) {
  let key = "";
  return [...parent.childNodes].map((node) => {
    if (!(node instanceof Element)) return { node, key: `after ${key}` };
    key = `${node.nodeName} ${node.getAttribute("data-key") ?? node.id}`;
    return { node, key };
  });
}

/** @param {Node} present @param {Node} wanted */
function morphChildren(present, wanted) {
  const spare = Map.groupBy(keyedChildren(present), ({ key }) => key);
  const pairs = keyedChildren(wanted).map(({ node, key }) => ({ fresh: node, old: spare.get(key)?.shift()?.node }));
  const overtaken = new Set();
  for (const { node } of [...spare.values()].flat()) {
    if (node instanceof Element && node.querySelector(FORM)) {
      node.setAttribute("data-overtaken", "");
      overtaken.add(node);
    } else if (!(node instanceof Element && node.matches(FORM))) node.remove();
  }
  let next = present.firstChild;
  for (const { fresh, old } of pairs) {
    while (next && overtaken.has(next)) next = next.nextSibling;
    // A node that is moved loses the focus, so the others move around the one that has it.
    if (old && (old === next || old.contains(document.activeElement))) next = old.nextSibling;
    else present.insertBefore(old ?? fresh, next);
    const same = fresh instanceof Element && fresh.hasAttribute("data-same");
    if (old && !same && !old.isEqualNode(fresh)) morphNode(old, fresh);
  }
}

/** @param {ChildNode} old @param {ChildNode} fresh */
function morphNode(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}
