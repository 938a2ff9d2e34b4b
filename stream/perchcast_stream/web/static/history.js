// Remembers, for each entry in the history, how far the reader had scrolled and which link they followed.
// The browser cannot: it would restore the position before the view has loaded.

let shown = null;

history.scrollRestoration = "manual";

function remember(change) {
  if (shown?.hash !== location.hash) return; // the next view is on its way
  Object.assign(shown.place, change);
  sessionStorage.setItem(shown.key, JSON.stringify(shown.place));
}

addEventListener("scroll", () => remember({ top: scrollY }), { passive: true });
addEventListener("click", ({ target }) =>
  remember({ top: scrollY, link: target.closest("main a")?.getAttribute("href") }),
);

/** Call it once a view is drawn. Returns whether the reader had been here, and is back at their place. */
export function arrive() {
  if (!history.state?.key) history.replaceState({ key: `perchcast-place-${Math.random()}` }, "");
  const place = JSON.parse(sessionStorage.getItem(history.state.key));
  const again = shown?.key === history.state.key;
  shown = { hash: location.hash, key: history.state.key, place: place ?? {} };
  if (!place || again) return false;
  scrollTo(0, place.top);
  const followed = [...document.querySelectorAll("main a")].find((link) => link.getAttribute("href") === place.link);
  followed?.focus({ preventScroll: true });
  return true;
}
