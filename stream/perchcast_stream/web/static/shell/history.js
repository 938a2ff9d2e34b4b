// Remembers, for each entry in the history, how far the reader had scrolled and which link they followed.
// The browser cannot: it would restore the position before the view has loaded.

let shown = null;

history.scrollRestoration = "manual";

/** A view may have several links to one place, and some of its cards may be drawn later than others. */
const linksTo = (href, card) =>
  [...document.querySelectorAll("main a")].filter((link) => link.getAttribute("href") === href && cardOf(link) === card);

const cardOf = (link) => link?.closest(".card")?.className;

function remember(change) {
  if (shown?.hash !== location.hash) return; // the next view is on its way
  Object.assign(shown.place, change);
  sessionStorage.setItem(shown.key, JSON.stringify(shown.place));
}

addEventListener("scroll", () => remember({ top: scrollY }), { passive: true });
addEventListener("click", ({ target }) => {
  const link = target.closest("main a");
  const [href, card] = [link?.getAttribute("href"), cardOf(link)];
  remember({ top: scrollY, href, card, index: linksTo(href, card).indexOf(link) });
});

/** Call it once a view is drawn. Returns whether the reader had been here, and is back at their place. */
export function arrive() {
  if (!history.state?.key) history.replaceState({ key: `perchcast-place-${Math.random()}` }, "");
  const place = JSON.parse(sessionStorage.getItem(history.state.key));
  const again = shown?.key === history.state.key;
  const awaited = again && shown.linkMissing && !document.activeElement.matches("main *");
  shown = { hash: location.hash, key: history.state.key, place: place ?? {} };
  if (!place || (again && !awaited)) return false;
  if (!again) scrollTo(0, place.top);
  const link = linksTo(place.href, place.card)[place.index];
  link?.focus({ preventScroll: !again });
  shown.linkMissing = !link;
  return !again;
}
