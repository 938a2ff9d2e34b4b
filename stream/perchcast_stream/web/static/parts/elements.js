// Builds the page's elements. A string always becomes a text node, so no transcript is ever markup.

/** The names of each element's event handlers, for `patch`. */
export const handlers = new WeakMap();

const present = (items) => items.flat(Infinity).filter((item) => item !== null && item !== undefined && item !== false);

export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy forbids the style attribute, but not the style object.
    if (name === "style") Object.assign(made.style, value);
    else if (name.startsWith("on")) made[name] = value;
    else if (value !== null && value !== undefined && value !== false) made.setAttribute(name, value);
  }
  handlers.set(
    made,
    Object.keys(attributes).filter((name) => name.startsWith("on")),
  );
  made.append(...present(children));
  return made;
}

export function card(name, title, tools, ...content) {
  const heading = element("h2", { dir: "auto" }, title);
  const top = element("div.heading", {}, heading, element("div.tools", {}, tools));
  return element(`section.card.${name}`, { "aria-label": heading.textContent }, top, content);
}

export const note = (...text) => element("p.note", {}, text);

export const alert = (text) => element("p.error", { role: "alert" }, text);

export const button = (text, onclick, attributes = {}) =>
  element("button", { type: "button", onclick, ...attributes }, text);

export const link = (href, ...text) => element("a", { href }, text);

export const title = (href, text) => element("a.title", { href, dir: "auto" }, text);

/** Text from users or transcripts inside a sentence, which keeps its own direction. */
export const own = (text) => element("bdi", {}, text);

export const swatch = (colour) => element("span.swatch", { style: { background: colour } });

/** Small print, with a dot between the facts that are known. */
export function facts(...items) {
  const known = items.filter((item) => item !== "" && present([item]).length);
  return element(
    "p.facts",
    {},
    known.map((item) => element("span", {}, typeof item === "string" ? own(item) : item)),
  );
}

export function options(choices, chosen) {
  return choices.map(([value, text]) => element("option", { value, selected: String(value) === chosen }, text));
}

/** Text with ranges marked. The ranges count code points, which a string's indexes do not. */
export function marked(text, ranges) {
  const characters = [...text];
  const edges = [0, ...ranges.flat(), characters.length];
  return edges.slice(1).map((end, index) => {
    const piece = characters.slice(edges[index], end).join("");
    return index % 2 ? element("mark", {}, piece) : piece;
  });
}

export function table(name, headings, rows, footer = null) {
  const head = element("thead", {}, element("tr", {}, headings));
  return element(`div.table.${name}`, {}, element("table", {}, head, element("tbody", {}, rows), footer));
}

export const column = (text, kind = "th") => element(kind, { scope: "col", title: text, dir: "auto" }, text);
