// Shows the view that the fragment names, and keeps it up to date.

import { ask } from "./shell/api.js";
import { alertsView } from "./views/alerts.js";
import { briefingView } from "./views/briefing.js";
import { reportView } from "./views/report.js";
import { compareView } from "./views/compare.js";
import { editsView } from "./views/edits.js";
import { namesView, nameView } from "./views/names.js";
import { storylineView } from "./views/storyline.js";
import { storylinesView } from "./views/storylines.js";
import { reviewView } from "./views/review.js";
import { setZone, zone } from "./shell/zone.js";
import { showFilters, showPlace, wireControls } from "./parts/controls.js";
import { alert, card, link } from "./parts/elements.js";
import { frontView } from "./views/front.js";
import { arrive } from "./shell/history.js";
import { mentionsView } from "./views/mentions.js";
import { patch } from "./shell/patch.js";
import { filters, here, to } from "./shell/place.js";
import { likeView, searchView } from "./views/search.js";
import { onSessionChange, showSession, signInFromLink, tokenView } from "./shell/session.js";
import { say, unsay } from "./shell/status.js";
import { storiesView } from "./views/stories.js";
import { storyView } from "./views/story.js";
import { broadcastsView, timelineView } from "./views/timeline.js";
import { treeView } from "./views/tree.js";
import { watchesView, watchView } from "./views/watches.js";
import { clock, counted, delay } from "./parts/wording.js";

// A view is chosen by `view=NAME`, or by `NAME=VALUE`. A `still` one is redrawn under its reader only after an erasure or a correction.
// `undated` names the period that a view covers when none is chosen.
const VIEWS = {
  search: { draw: searchView, filtered: true, still: true },
  mentions: { draw: mentionsView, filtered: true },
  like: { draw: likeView, still: true },
  story: { draw: storyView, filtered: true },
  storyline: { draw: storylineView, filtered: true },
  storylines: { draw: storylinesView, filtered: true },
  name: { draw: nameView, filtered: true },
  names: { draw: namesView, filtered: true },
  compare: { draw: compareView, filtered: true },
  report: { draw: reportView, filtered: true, undated: "Latest day" },
  alerts: { draw: alertsView },
  edits: { draw: editsView },
  transcript: { draw: timelineView },
  watch: { draw: watchView, filtered: true },
  review: { draw: reviewView, filtered: true, still: true },
  node: { draw: treeView, still: true },
  stories: { draw: storiesView, filtered: true },
  watches: { draw: watchesView, filtered: true },
  broadcasts: { draw: broadcastsView, filtered: true },
  briefing: { draw: briefingView, filtered: true, undated: "Latest day" },
  front: { draw: frontView, filtered: true },
};
const REFRESH_MS = 30_000;
const REST_FACTOR = 20; // an open tab takes at most a twentieth of a core from a large state
const WAITING_MS = 3000; // for a state that is still empty, or being restored
const STORED_MS = 1500; // a deployment answers an edit a moment before its state shows it
const BUSY = "Loading…";

const [main, footer] = [document.querySelector("main"), document.querySelector("footer")];
let [turn, timer, overdue] = [0, null, false];
let drawn = null; // what was known when the view was last drawn
let [known, subject, failed, stale] = [null, null, false, null];

function currentView() {
  const place = here();
  if (place.search && place.by === "mentions") return ["mentions", place.search];
  const name = ["search", "like", "story", "storyline", "name", "transcript", "watch", "report", "review"].find((each) => place[each]);
  if (name) return [name, place[name]];
  if ("node" in place) return ["node", place.node];
  const lists = ["storylines", "stories", "names", "compare", "watches", "broadcasts", "briefing", "alerts", "edits"];
  return [lists.includes(place.view) ? place.view : "front"];
}

function failureView(error) {
  if (error.status === 401) return tokenView();
  const title = { 404: "Not found", 503: "Waiting for Perchcast" }[error.status] ?? "That did not work";
  return card("failure", title, null, alert(error.message));
}

/** A quiet showing is a refresh: it moves nothing, and keeps the view if the server is away. */
async function show({ quiet = false } = {}) {
  const [mine, [name, value], started] = [++turn, currentView(), performance.now()];
  const view = VIEWS[name];
  clearTimeout(timer);
  if (!quiet) {
    showPlace(name);
    main.ariaBusy = "true";
    say(BUSY, { minor: true });
  }
  const present = (content) => {
    showFrame(view);
    if (content) draw(content, quiet, [name, value]);
    main.ariaBusy = "false";
    unsay(BUSY);
  };
  let [content, error] = [null, null];
  try {
    if (quiet || name === "front" || !known || Date.now() - known.time > REFRESH_MS) {
      const [overview, { edits, age }] = await Promise.all([ask("overview"), ask("access")]);
      if (mine !== turn) return;
      known = { overview, edits, age, time: Date.now() };
      if (overview.timezone !== zone) {
        setZone(overview.timezone);
        showPlace(name);
      }
    }
    const context = {
      overview: known.overview,
      asked: filters(known.overview),
      editing: known.edits === "allowed",
      preview: (unfinished) => quiet || mine !== turn || present(unfinished),
    };
    if (!quiet || !view.still || failed || drawn?.overview.removed_at !== known.overview.removed_at) {
      content = await view.draw(context, value);
      if (mine === turn) drawn = known;
    }
  } catch (caught) {
    error = caught;
  }
  if (mine !== turn) return; // a later view was asked for while this one loaded
  if (error?.status === 401) known = null;
  const waiting = error?.status === 503 || known?.overview.transcripts === 0;
  if (known || waiting)
    refreshIn(waiting ? WAITING_MS : Math.max(REFRESH_MS, REST_FACTOR * (performance.now() - started)));
  unsay(stale);
  if (quiet && !failed && error?.status === 503) return say((stale = `This may be out of date. ${error.message}`));
  failed = error !== null;
  present(error ? failureView(error) : content);
}

function showFrame(view) {
  showFilters(known?.overview, view);
  showSession(known?.edits);
  Object.assign(document.getElementById("age"), {
    hidden: !known?.age,
    textContent: known?.age ? `These data are ${delay(known.age)} old: this copy has not been level with Kafka since.` : "",
  });
  const about = known && `${counted(known.overview.transcripts, "transcript")} · times in ${zone} · updated ${clock((drawn ?? known).time)} · `;
  footer.replaceChildren(...(known ? [about, link(to({ view: "edits" }), "Edits")] : []));
}

function draw(content, quiet, view) {
  const { by, at, offset } = here();
  const [before, now] = [subject, JSON.stringify([view, by, at, offset, content.className])];
  const inside = main.contains(document.activeElement);
  subject = now;
  if (now === before) patch(main, [content]);
  else main.replaceChildren(content);
  document.title = [content.ariaLabel, "Perchcast"].filter(Boolean).join(" · ");
  if (quiet && now === before) return;
  if (inside && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
  if (arrive() || now === before) return;
  scrollTo(0, 0);
  const wanted = main.querySelector("[data-focus]");
  wanted?.focus({ preventScroll: true });
  const mark = wanted?.querySelector("mark");
  (mark ?? wanted)?.scrollIntoView({ block: mark || !wanted.matches("li") ? "center" : "start" });
}

/** A hidden tab waits until it is looked at. */
function refreshIn(delay) {
  clearTimeout(timer);
  overdue = false;
  timer = setTimeout(() => (document.hidden ? (overdue = true) : show({ quiet: true })), delay);
}

wireControls();
signInFromLink();
addEventListener("hashchange", () => {
  signInFromLink();
  show();
});
document.addEventListener("visibilitychange", () => overdue && refreshIn(0));
addEventListener("edited", async () => {
  await show({ quiet: true });
  setTimeout(() => main.ariaBusy === "true" || refreshIn(0), STORED_MS);
});
onSessionChange(() => {
  known = null;
  show();
});
show();
