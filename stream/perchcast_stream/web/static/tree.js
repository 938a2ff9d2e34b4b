// A walk through the tree, one node at a time.

import { ask } from "./api.js";
import { card, element, note } from "./elements.js";
import { go, to } from "./place.js";

export async function treeView(wanted) {
  const field = element("input", { "aria-label": "Word or node id", placeholder: "A word or a node id", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    go(to({ node: field.value.trim() }));
  };
  const tools = [
    element("a", { href: to({ node: "" }) }, "Root"),
    element("form", { onsubmit }, field, element("button", {}, "Go")),
  ];
  const about = note("A leaf holds words that were used alike. Each node above it joins two branches.");
  try {
    return card("tree", "The tree", tools, about, family(await ask("node", { id: wanted })));
  } catch (refusal) {
    if (refusal.status !== 404) throw refusal;
    return card("tree", "The tree", tools, element("p.error", { role: "alert" }, refusal.message));
  }
}

function family({ node, words, depth, parent, children }) {
  const kind = parent ? `${children.length ? "Node" : "Leaf"} ${node}, at depth ${depth}` : `Node ${node}, the root`;
  const chips = words.map((word) => element("a.chip", { href: to({ search: word }), title: "Search for it" }, word));
  return element(
    "div.family",
    {},
    parent && [relative("Parent", parent), element("div.stem")],
    element("div.node.current", {}, element("h3", {}, kind), element("p.shared", {}, chips)),
    children.length > 0 && [
      element("div.stem"),
      element("div.fork"),
      element("div.children", {}, children.map((child) => relative("Child", child))),
    ],
  );
}

function relative(role, { node, words }) {
  return element("a.node", { href: to({ node }) }, element("h3", {}, `${role} ${node}`), words.join(", "));
}
