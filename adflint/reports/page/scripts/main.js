// Shows the view that the address names, and keeps the reader's place.

const LISTS = {
  findings: findingsView,
  failures: failuresView,
  pipelines: pipelinesView,
  schedule: scheduleView,
  lineage: lineageView,
};
const WRITTEN = ["overview", "gaps"];

// Where the reader was in each entry of the history: how far down, on what, and the list with as many rows as were
// shown. Two entries may have one address, and a filter that is changed in one must not change in the other.
const places = new Map();
let shownEntry;

function viewOf(route) {
  if ([...WRITTEN, ...Object.keys(LISTS), "calls"].includes(route.view)) return route.view;
  return route.finding ? "findings" : route.pipeline ? "pipelines" : "overview";
}

function showRoute(place) {
  const route = currentRoute();
  const view = viewOf(route);
  const holder = document.getElementById("view");
  for (const id of WRITTEN) document.getElementById(id).hidden = id !== view;
  for (const tab of document.querySelectorAll("nav a"))
    tab.setAttribute("aria-current", tab.dataset.view === view && "page");
  if (WRITTEN.includes(view)) holder.replaceChildren();
  else if (view === "calls") showCalls(holder, route);
  else if (route.table) showStore(holder, route);
  else if (route.finding) showFinding(holder, route);
  else if (route.pipeline) showPipeline(holder, route);
  else holder.replaceChildren(place?.list ?? LISTS[view]());
  // The history outlives a reload, so a counter would repeat itself.
  shownEntry = history.state?.entry ?? Math.random();
  history.replaceState({ entry: shownEntry }, "");
}

// When the element in focus has gone, its twin in the new view takes over, or else the heading of what is new.
function restoreFocus(previous) {
  if (previous !== document.body && previous.checkVisibility()) return;
  const { keep } = previous.dataset;
  const twin = keep && [...document.querySelectorAll("[data-keep]")].find((one) => one.dataset.keep === keep);
  const heading = document.querySelector(".panel h2") ?? document.querySelector("main > :not([hidden]) h1");
  (twin || heading).focus({ preventScroll: true });
}

addEventListener("hashchange", ({ oldURL }) => {
  const previous = document.activeElement;
  const list = document.querySelector(".listing");
  places.set(shownEntry, { address: oldURL, scrolled: scrollY, focused: previous, list });
  // A move between two entries of one address is not announced, so a place may have been kept for the wrong one.
  const kept = places.get(history.state?.entry);
  const place = kept?.address === location.href ? kept : undefined;
  showRoute(place);
  scrollTo(0, place?.scrolled ?? 0);
  if (place?.focused.isConnected && place.focused !== document.body) place.focused.focus({ preventScroll: true });
  else restoreFocus(previous);
});

history.scrollRestoration = "manual";
showRoute();
