// Shows the view that the address names, and keeps the keyboard's place.

const LISTS = { findings: findingsView, failures: failuresView, pipelines: pipelinesView };
const WRITTEN = ["overview", "gaps"];

function viewOf(route) {
  if ([...WRITTEN, ...Object.keys(LISTS), "calls"].includes(route.view)) return route.view;
  return route.finding ? "findings" : route.pipeline ? "pipelines" : "overview";
}

function showRoute() {
  const route = currentRoute();
  const view = viewOf(route);
  const holder = document.getElementById("view");
  for (const id of WRITTEN) document.getElementById(id).hidden = id !== view;
  for (const tab of document.querySelectorAll("nav a"))
    tab.setAttribute("aria-current", tab.dataset.view === view && "page");
  if (WRITTEN.includes(view)) holder.replaceChildren();
  else if (view === "calls") showCalls(holder, route);
  else if (route.finding) showFinding(holder, route);
  else if (route.pipeline) showPipeline(holder, route);
  else holder.replaceChildren(LISTS[view]());
}

// When the element in focus has gone, its twin in the new view takes over, or else the heading of what is new.
function restoreFocus(previous) {
  if (previous !== document.body && previous.checkVisibility()) return;
  const { keep } = previous.dataset;
  const twin = keep && [...document.querySelectorAll("[data-keep]")].find((one) => one.dataset.keep === keep);
  const heading = document.querySelector(".panel h2") ?? document.querySelector("main > :not([hidden]) h1");
  (twin || heading).focus({ preventScroll: true });
}

addEventListener("hashchange", () => {
  const previous = document.activeElement;
  showRoute();
  if (!previous.dataset.keep) document.querySelector("main").scrollTo(0, 0);
  restoreFocus(previous);
});

addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey) return;
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && workbench?.element.isConnected) {
    workbench.clear.click();
  }
});

showRoute();
