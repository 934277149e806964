// Tables and paths: a list to search, and what feeds one and what it feeds.

const { stores } = data.lineage;
const storesAt = (numbers = []) => numbers.map((position) => stores[position]);
// The lists of a step, each with the matching list of a table or path.
const USES = { reads: "readers", writes: "writers", deletes: "deleters" };

for (const store of stores) {
  for (const list of ["aliases", "names", "inSpark", "holds", "holdsBelow", ...Object.values(USES)]) store[list] ??= [];
  for (const list of ["overlaps", "namesakes", "patterns"]) store[list] = storesAt(store[list]);
  store.id = `${store.namespace} ${store.name}`;
  const known = store.kind === "table" ? [[store.name, store.namespace], ...store.aliases] : [];
  store.addresses = known.map(([name, namespace]) => `${namespace}/${name}`.toLowerCase());
}
for (const step of data.lineage.steps) {
  step.activity = activityAt(step.activity);
  step.triggers = (step.triggers ?? []).map((position) => triggers[position]);
  step.calls ??= [];
  (step.activity.steps ??= []).push(step);
  for (const [how, users] of Object.entries(USES)) {
    step[how] = storesAt(step[how]);
    for (const store of step[how]) store[users].push(step);
  }
}
const lineageGaps = data.lineage.gaps.map(([position, reason]) => ({ activity: activityAt(position), reason }));

const storeLink = (store) =>
  el("a", { href: href({ view: "lineage", table: store.id }), title: store.namespace }, breakable(store.name));
const stepActivities = (steps) => distinct(steps.map((step) => step.activity));
const stepsOn = (store) => Object.values(USES).flatMap((users) => store[users]);
const impactNote = (name) =>
  el(
    "p.muted",
    {},
    "This page has only the steps of pipelines. ",
    el("code", {}, "adflint impact"),
    ` also lists the datasets, views, procedures, scripts, notebooks and seed files that use ${name}.`,
  );

function lineageView() {
  const notice = el("p.muted.partial");
  // A name finds what `impact` finds. Any other text finds the names that contain it.
  function select({ q = "" }) {
    const meant = q.trim() ? stores.filter(meaning(q)) : stores;
    const contains = matcher(q);
    notice.textContent = q.trim() && !meant.length ? "No table or path has this name. Any below contain the text." : "";
    return meant.length ? meant : stores.filter((store) => contains(store.id));
  }
  const view = listView({
    title: "Lineage",
    lead: "Choose a table or path to see what feeds it and what it feeds. Only a run would tell a part between ‹ and ›.",
    noun: "name",
    items: stores,
    select,
    filters: [
      fieldFilter("kind", "Kind", plainOptions(stores.map((store) => store.kind))),
      fieldFilter("namespace", "Server", plainOptions(stores.map((store) => store.namespace))),
      {
        key: "writer",
        label: "Written under",
        options: triggerOptions(triggers.filter((one) => one.writes.size)),
        test: (store, id) => byId(triggers, id)?.writes.has(store),
      },
    ],
    columns: {
      "Table or path": (store) => [storeLink(store), el("div.muted", {}, breakable(store.namespace))],
      "Written by": (store) => someNames(stepActivities(store.writers)),
      "Read by": (store) => someNames(stepActivities(store.readers)),
      "Deleted by": (store) => someNames(stepActivities(store.deleters)),
    },
  });
  view.querySelector(".filters").after(notice);
  view.append(impactNote("a name, and the patterns that it may fit"), unresolvedSteps());
  return view;
}

function unresolvedSteps() {
  const total = distinct(lineageGaps.map((one) => one.activity)).length;
  const groups = distinct(lineageGaps.map((one) => one.reason)).map((reason) => {
    const steps = lineageGaps.filter((one) => one.reason === reason).map((one) => callLink(one.activity));
    return el("details", {}, el("summary", {}, countedTitle(`It ${reason}`, steps.length)), entryList(steps));
  });
  const heading = total ? `${counted(total, "step")} may touch more than is named here` : "Every step is resolved";
  const remarks = data.lineage.remarks.map((text) => el("p", {}, text));
  return el("div.card.unresolved", {}, el("h2", {}, heading), groups, remarks);
}

// A few links in a line, and the rest folded away.
function foldedLine(label, links, noun, most = 3) {
  if (links.length <= most + 1) return links.length > 0 && el("div.muted", {}, `${label} `, joined(links, ", "));
  const summary = el("summary", {}, `${label} ${counted(links.length, noun)}`);
  return el("details.muted", {}, summary, joined(links, ", "));
}

// One entry for each activity, with the tables on its `far` side in the calling contexts that touch this one.
function stepEntries(steps, far, label) {
  return stepActivities(steps).map((activity) => {
    const own = steps.filter((step) => step.activity === activity);
    const all = (key) => distinct(own.flatMap((step) => step[key] ?? []));
    return [
      el("div", {}, el("b", {}, activityLink(activity))),
      el("div.muted", {}, typeName(activity.type), " in ", pipelineLink(activity.pipeline)),
      foldedLine("through", all("calls").map(breakable), "call"),
      foldedLine("started by", all("triggers").map(triggerLink), "trigger"),
      foldedLine(label, all(far).map(storeLink), "name"),
    ];
  });
}

// The tables that are two or more steps away. Two patterns that look alike may be different tables, so none is crossed.
function furtherStores(store, steps, far) {
  const next = (from) => from[steps].flatMap((step) => (step.inPlace ? [] : step[far]));
  const near = new Set([store, ...next(store)]);
  const all = new Set(near);
  for (const from of all)
    if (from.named) for (const other of [from, ...from.overlaps].flatMap(next)) all.add(other);
  return [...all].filter((other) => !near.has(other));
}

// Another table or path, with the steps that use it.
function storeEntry(store) {
  const line = (label, steps) => foldedLine(label, stepActivities(steps).map(callLink), "step");
  return [
    el("div", {}, el("b", {}, storeLink(store)), " ", el("span.muted", {}, breakable(store.namespace))),
    line("written by", store.writers),
    line("read by", store.readers),
    line("deleted by", store.deleters),
  ];
}

function columnsCard({ columns, writers }) {
  if (!writers.length) return null;
  const source = ([position, column]) =>
    el("div.muted", {}, "from ", column === "*" ? "those of " : [breakable(column), " in "], storeLink(stores[position]));
  const entries = (columns ?? []).map(([name, sources]) => [
    el("div", {}, el("b", {}, name === "*" ? "Columns that keep their names" : breakable(name))),
    sources.length ? sources.map(source) : el("div.muted", {}, "a constant, or from a source that is not known"),
  ]);
  const list = entries.length ? entryList(entries, 12) : el("p.muted", {}, "The columns that it gets are not known.");
  return el("div.card.columns", {}, el("h2", {}, "Columns that are written"), list);
}

function showStore(holder, route) {
  const store = byId(stores, route.table);
  const back = el("p.eyebrow", {}, el("a", { href: href({ view: "lineage" }) }, "All tables and paths"));
  const sheet = (...content) => holder.replaceChildren(el("section.sheet.lineage", {}, back, content));
  if (!store) return sheet(el("h1", { tabindex: -1 }, "This report has no such table or path"));
  const side = (title, steps, far, label, further, nothing) =>
    el(
      "div.card",
      {},
      el("h2", {}, title),
      store[steps].length ? entryList(stepEntries(store[steps], far, label), 12) : el("p.muted", {}, nothing),
      listSection(further, furtherStores(store, steps, far).map(storeLink)),
    );
  const steps = [store, ...store.namesakes].flatMap(stepsOn);
  const starts = distinct(steps.flatMap((step) => step.triggers));
  const homes = steps.map((step) => step.activity.pipeline);
  const overlaps = store.overlaps.filter((other) => !store.namesakes.includes(other));
  sheet(
    el("h1", { tabindex: -1 }, breakable(store.name)),
    el(
      "p.lead",
      {},
      breakable(store.namespace),
      store.aliases.map(([name, namespace]) => [" · also ", breakable(name), " on ", breakable(namespace)]),
      !store.exact && " · Only a run would tell a part between ‹ and ›.",
    ),
    el(
      "div.cards",
      {},
      side("What feeds it", "writers", "reads", "from", "Further upstream", "No step was found that writes it."),
      side("What it feeds", "readers", "writes", "to", "Further downstream", "No step was found that reads it."),
    ),
    columnsCard(store),
    el(
      "div.card.besides",
      {},
      listSection("Deleted by", stepEntries(store.deleters)),
      listSection("The name also means", store.namesakes.map(storeEntry)),
      listSection("Triggers", starts.toSorted((a, b) => a.id.localeCompare(b.id)).map(triggerLink)) ??
        noStartNote(homes, "these steps", "trigger"),
      listSection("The name also fits these patterns", store.patterns.map(storeEntry)),
      listSection("Other paths that hold it or lie in it", overlaps.map(storeLink)),
      impactNote("this name"),
    ),
    unresolvedSteps(),
  );
}

// What some activities touch themselves, in any calling context.
function touchedSections(activities, subject) {
  const steps = activities.flatMap((activity) => activity.steps ?? []);
  return Object.keys(USES).map((how) => {
    return listSection(`${subject} ${how}`, distinct(steps.flatMap((step) => step[how])).map(storeLink));
  });
}
