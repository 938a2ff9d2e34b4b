// Everything that the page shows follows from the URL's fragment, so links and the Back button work.

const FILTERS = ["topic", "source", "since", "until"];

export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function filters() {
  return Object.fromEntries(Object.entries(here()).filter(([name, value]) => FILTERS.includes(name) && value));
}

export function encoded(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value !== null && value !== undefined));
}

/** A link to another view, under the same filters. */
export const to = (view) => `#${encoded({ ...filters(), ...view })}`;

/** A link to this view with some values changed; null removes one. */
export const changed = (values) => `#${encoded({ ...here(), ...values })}`;

export const unfiltered = () => changed(Object.fromEntries(FILTERS.map((name) => [name, null])));

export function go(link) {
  if (link === (location.hash || "#")) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = link;
}
