// Shows the view that the fragment names, and keeps the overview up to date.

import { airtimeCard } from "./airtime.js";
import { ask } from "./api.js";
import { showFilters, showPlace, wireControls } from "./controls.js";
import { card, element, note } from "./elements.js";
import { here } from "./place.js";
import { searchView } from "./search.js";
import { storiesCard, storyView } from "./stories.js";
import { broadcastsCard, timelineView } from "./timeline.js";
import { tokenView } from "./token.js";
import { topicCard } from "./topic.js";
import { treeView } from "./tree.js";

const VIEWS = { search: searchView, story: storyView, transcript: timelineView, node: treeView };
const REFRESH_MS = 30_000;
const REST_FACTOR = 20; // an open tab takes at most a twentieth of a core from a large state
const WAITING_MS = 3000; // for a state that is still empty, or being restored

const [main, status] = [document.querySelector("main"), document.getElementById("status")];
let [turn, timer, overview] = [0, null, null];

function currentView() {
  const place = here();
  return Object.keys(VIEWS).find((name) => place[name] || (name === "node" && name in place)) ?? "overview";
}

async function overviewView(known) {
  if (!known.transcripts) {
    const code = (text) => element("code", {}, text);
    const how = ["Send some with ", code("perchcast publish"), " or add them with ", code("perchcast discover")];
    return card("empty", "No transcripts yet", null, note(how, ". They will appear here."));
  }
  const [airtime, ...side] = await Promise.all([airtimeCard(known), storiesCard(), broadcastsCard()]);
  const topic = known.topics.find((each) => String(each.topic) === here().topic);
  const wide = element("div", {}, airtime, topic ? topicCard(topic) : null);
  return element("div.overview", {}, wide, element("div", {}, side));
}

function failureView(error) {
  if (error.status === 401) return tokenView(show);
  const title = { 404: "Not found", 503: "Waiting for Perchcast" }[error.status] ?? "That did not work";
  return card("failure", title, null, element("p.error", { role: "alert" }, error.message));
}

/** A refresh is quiet: it leaves the focus and what is being typed as they are. */
async function show({ quiet = false } = {}) {
  const [mine, view, started] = [++turn, currentView(), performance.now()];
  clearTimeout(timer);
  if (!quiet) {
    showPlace(view);
    main.ariaBusy = "true";
    status.textContent = view === "search" ? "Searching…" : "Loading…";
  }
  let [content, again] = [null, null];
  try {
    if (view === "overview" || !overview) overview = await ask("overview");
    content = await (view === "overview" ? overviewView(overview) : VIEWS[view](here()[view]));
    const rest = Math.max(REFRESH_MS, REST_FACTOR * (performance.now() - started));
    if (view === "overview") again = overview.transcripts ? rest : WAITING_MS;
  } catch (error) {
    content = failureView(error);
    if (error.status === 503) again = WAITING_MS;
  }
  if (mine !== turn) return; // a later view was asked for while this one loaded
  if (again) timer = setTimeout(refresh, again, again);
  [main.ariaBusy, status.textContent] = ["false", ""];
  if (quiet && content.isEqualNode(main.firstElementChild)) return;
  showFilters(overview, view);
  replace(content, quiet);
}

function refresh(delay) {
  const focus = document.activeElement;
  const inUse = focus !== main && focus.matches("select, main *") && document.hasFocus();
  if (document.hidden || inUse) timer = setTimeout(refresh, delay, delay);
  else show({ quiet: true });
}

function replace(content, quiet) {
  const focus = document.activeElement;
  const inside = main.contains(focus);
  const another = content.className !== main.firstElementChild?.className;
  main.replaceChildren(content);
  document.title = [content.ariaLabel, "Perchcast"].filter(Boolean).join(" · ");
  if (quiet) return;
  if (another) scrollTo(0, 0);
  const wanted = main.querySelector("[data-focus]") ?? (inside && focus.id && document.getElementById(focus.id));
  if (wanted) wanted.focus();
  else if (inside) main.focus({ preventScroll: true });
}

wireControls();
addEventListener("hashchange", () => show());
addEventListener("unhandledrejection", ({ reason }) => (status.textContent = reason.message));
show();
