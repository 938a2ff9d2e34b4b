// Remembers, for each entry in the history, how far the reader had scrolled and which link they followed.
// The browser cannot: it would restore the position before the view has loaded.

let shown = null;

history.scrollRestoration = "manual";

/** A view may have several links to one place. */
const linksTo = (href) => [...document.querySelectorAll("main a")].filter((link) => link.getAttribute("href") === href);

function remember(change) {
  if (shown?.hash !== location.hash) return; // the next view is on its way
  Object.assign(shown.place, change);
  sessionStorage.setItem(shown.key, JSON.stringify(shown.place));
}

addEventListener("scroll", () => remember({ top: scrollY }), { passive: true });
addEventListener("click", ({ target }) => {
  const link = target.closest("main a");
  const href = link?.getAttribute("href");
  remember({ top: scrollY, href, index: linksTo(href).indexOf(link) });
});

/** Call it once a view is drawn. Returns whether the reader had been here, and is back at their place. */
export function arrive() {
  if (!history.state?.key) history.replaceState({ key: `perchcast-place-${Math.random()}` }, "");
  const place = JSON.parse(sessionStorage.getItem(history.state.key));
  const again = shown?.key === history.state.key;
  shown = { hash: location.hash, key: history.state.key, place: place ?? {} };
  if (!place || again) return false;
  scrollTo(0, place.top);
  linksTo(place.href)[place.index]?.focus({ preventScroll: true });
  return true;
}
