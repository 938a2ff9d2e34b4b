// A walk through the tree, one node at a time.

import { ask } from "../shell/api.js";
import { alert, card, element, note, own } from "../parts/elements.js";
import { wordChips } from "../parts/hits.js";
import { go, to } from "../shell/place.js";

const LABEL = "One word, or a node id";

export async function treeView(_, wanted) {
  const field = element("input", {
    name: "node",
    "aria-label": LABEL,
    placeholder: LABEL,
    dir: "auto",
    required: true,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(to({ node: event.target.elements.node.value.trim() }));
  };
  const tools = [
    element("a", { href: to({ node: "" }) }, "Root"),
    element("form", { onsubmit }, field, element("button", {}, "Go")),
  ];
  const about = note("A leaf holds words that were used alike. Each node above it joins two branches.");
  if (/\S\s+\S/.test(wanted))
    return card("tree", "The tree", tools, alert("The tree holds single words. Give one of them."));
  try {
    return card("tree", "The tree", tools, about, family(await ask("node", { id: wanted })));
  } catch (refusal) {
    if (refusal.status !== 404) throw refusal;
    return card("tree", "The tree", tools, alert(refusal.message));
  }
}

function family({ node, words, depth, parent, children }) {
  const kind = parent ? `${children.length ? "Node" : "Leaf"} ${node}, at depth ${depth}` : `Node ${node}, the root`;
  return element(
    "div.family",
    {},
    parent && [relative("Parent", parent), element("div.stem")],
    element("div.node.current", {}, element("h3", {}, kind), wordChips(words)),
    children.length > 0 && [
      element("div.stem"),
      element("div.fork"),
      element(
        "div.children",
        {},
        children.map((child) => relative("Child", child)),
      ),
    ],
  );
}

function relative(role, { node, words }) {
  return element("a.node", { href: to({ node }) }, element("h3", {}, `${role} ${node}`), own(words.join(", ")));
}
