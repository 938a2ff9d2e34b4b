// Brings what is on the page up to date in place. What has not changed stays, and so do the focus,
// a selection, an open menu and the scroll position. `data-key` ties an item to its old element.

import { handlers } from "../parts/elements.js";

const identity = (node) => [node.nodeName, node.className, node.dataset?.key].join();

export function patch(parent, children) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const kept = children.map((fresh) => update(spare.get(identity(fresh))?.shift(), fresh));
  for (const left of [...spare.values()].flat()) left.remove();
  const focus = document.activeElement;
  kept.forEach(
    (node, index) => parent.childNodes[index] === node || parent.insertBefore(node, parent.childNodes[index]),
  );
  if (focus !== document.activeElement && focus.isConnected) focus.focus({ preventScroll: true }); // it was moved
}

function update(old, fresh) {
  if (!old) return fresh;
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name) || name === "open") continue; // the reader unfolded it
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  for (const name of [...(handlers.get(old) ?? []), ...handlers.get(fresh)]) old[name] = fresh[name];
  handlers.set(old, handlers.get(fresh));
  const chosen = fresh.value;
  patch(old, [...fresh.childNodes]);
  if (old instanceof HTMLSelectElement && old.value !== chosen) old.value = chosen;
  return old;
}
