// Builds the page's elements. A string always becomes a text node, so no transcript is ever markup.

export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy forbids the style attribute, but not the style object.
    if (name === "style") Object.assign(made.style, value);
    else if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) made.setAttribute(name, value);
  }
  made.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return made;
}

export function card(name, title, tools, ...content) {
  const heading = element("div.heading", {}, element("h2", { dir: "auto" }, title), tools);
  return element(`section.card.${name}`, { "aria-label": title }, heading, content);
}

export const note = (...text) => element("p.note", {}, text);

export const swatch = (colour) => element("span.swatch", { style: { background: colour } });

/** Small print, with a dot between the facts that are known. */
export function facts(...items) {
  const known = items.filter((item) => item !== null && item !== false && item !== "");
  return element("p.facts", {}, known.map((item) => element("span", {}, item)));
}

export function options(choices, chosen) {
  return choices.map(([value, text]) => element("option", { value, selected: String(value) === chosen }, text));
}
