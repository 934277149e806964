// What runs when: each trigger with its times in one week, and what it starts and writes.

const { schedule } = data;
const STATES = { started: "started", unknown: "state unknown", stopped: "stopped", ended: "ended" };
const MONDAYS = upTo(schedule.weeks).map((week) => schedule.monday + 7 * week * DAY);
const OWN_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";

for (const real of schedule.durations) pipelines[real.pipeline].real = real;
triggers.forEach((trigger, position) => {
  Object.assign(trigger, { awaits: [], lost: [], writers: [] }, schedule.triggers[position]);
  Object.assign(trigger, { below: [], open: new Set(), writes: new Set(), deletes: new Set() });
  trigger.writers = trigger.writers.map(([at, store, sure]) => ({ step: activityAt(at), store: stores[store], sure }));
  for (const length of ["typical", "longest"])
    trigger[length] = Math.max(0, ...trigger.starts.map((one) => one.real?.[length].seconds ?? 0));
});
for (const pipeline of pipelines)
  for (const trigger of pipeline.reaching) if (!trigger.starts.includes(pipeline)) trigger.below.push(pipeline);
for (const { activity } of lineageGaps) for (const trigger of activity.pipeline.reaching) trigger.open.add(activity);
for (const store of stores)
  for (const how of ["writes", "deletes"])
    for (const step of store[USES[how]]) for (const trigger of step.triggers) trigger[how].add(store);

const soughtFirst = (things, nameOf) => [...things].sort((a, b) => isSought(nameOf(b)) - isSought(nameOf(a)));

function whenItRuns({ state, words, end }) {
  const verb = { stopped: "If started, it runs", ended: "It ran" }[state] ?? "It runs";
  return [`${verb} `, breakable(words), end && `, until ${utc(Date.parse(end) / 1000).date}`, "."];
}

function triggerCell(trigger) {
  const { id, state, awaits } = trigger;
  return [
    el("a", { href: href({ view: "calls", trigger: id }) }, breakable(id)),
    " ",
    el("small.state", { "data-state": state }, STATES[state]),
    el("div.words", {}, whenItRuns(trigger)),
    awaits.length > 0 && el("div.muted", {}, "Each window waits for ", joined(awaits.map(breakable), ", ")),
  ];
}

function watchedLines({ watches, writers }) {
  const line = (label, isSure) => {
    // A step may write many paths there, and one shows why it is listed.
    const own = new Map(writers.filter((one) => one.sure === isSure).map((one) => [one.step, one]));
    const entry = ({ step, store }) => [callLink(step), " (", storeLink(store), ")"];
    return foldedLine(label, [...own.values()].map(entry), "step");
  };
  return [
    el("div", {}, "Watches ", el("code", {}, breakable(watches))),
    line("Fired by", true),
    line("Possibly fired by", false),
    !writers.length && el("div.muted", {}, "No step here is known to write there."),
  ];
}

function timesCell(trigger, period) {
  if (trigger.watches) return watchedLines(trigger);
  if (!trigger.fires) return el("div.muted", {}, trigger.timed ? "Its times are not known." : "It has no set times.");
  if (firesIn(trigger, period).length) return el(trigger.idle ? "div.resting" : "div", {}, timeline(trigger, period));
  const next = nextFire(trigger, period.to);
  const label = trigger.state === "stopped" ? "Next run, if started" : "Next run";
  const none = period.isWeek ? "No run in this week" : "No run on this day";
  if (!next) return el("div.muted", {}, `${none}, or later.`);
  return el("div.muted", {}, `${none}. ${label}: `, el("b", {}, period.clock(next).whole));
}

function realLines(pipeline, isAlone, { clock }) {
  const whose = !isAlone && [breakable(pipeline.id), ": "];
  if (!pipeline.real) return el("div.muted", {}, whose, "No real run to measure.");
  const { runs, typical, longest, overlapped, overlaps } = pipeline.real;
  const lengths =
    runs > 1
      ? `Typically takes ${typical.words}. The longest of ${counted(runs, "real run")} took ${longest.words}.`
      : `Its one real run took ${longest.words}.`;
  const entries = overlaps.map(({ start, words, runs: [later, earlier] }) => [
    `${clock(start).whole}, for ${words}: `,
    [el("code", {}, later), " with ", el("code", {}, earlier)],
  ]);
  const summary = el("summary", {}, `${counted(overlapped, "run")} began before an earlier one had ended`);
  const rest = overlapped > entries.length && el("div", {}, `and ${number(overlapped - entries.length)} before those`);
  return [
    el("div.muted", {}, whose, lengths),
    overlapped > 0 && el("details.muted.overlaps", {}, summary, entryList(entries, Infinity), rest),
  ];
}

function workCell(trigger) {
  const { id, starts, lost, below, writes, deletes, open } = trigger;
  const link = (route, text) => el("a", { href: href(route) }, text);
  const written = soughtFirst(writes, (store) => store.name).slice(0, writes.size > 3 ? 2 : 3);
  const everyName = link({ view: "lineage", writer: id }, `${counted(writes.size, "name")} in all`);
  const everyCall = link({ view: "calls", trigger: id }, counted(below.length, "pipeline"));
  const sought = below.filter((one) => isSought(one.id)).slice(0, 2);
  return [
    starts.length > 0 && el("div.started", {}, joined(starts.map(pipelineLink), ", ")),
    lost.map((name) => el("div", {}, breakable(name), el("span.muted", {}, ", which was not read"))),
    !starts.length && !lost.length && el("div.muted", {}, "It starts no pipeline."),
    below.length > 0 &&
      el(
        "div.muted",
        {},
        "Calls ",
        below.length > 1 ? everyCall : pipelineLink(below[0]),
        below.length > 1 && sought.length > 0 && [", such as ", joined(sought.map(pipelineLink), ", ")],
      ),
    writes.size > 0 &&
      el("div.muted", {}, "Writes ", joined(written.map(storeLink), ", "), writes.size > 3 && [" … ", everyName]),
    foldedLine("Deletes", [...deletes].map(storeLink), "name"),
    open.size > 0 && el("div.muted", {}, `${counted(open.size, "step")} may touch more than is named`),
    starts.length > 0 && !(writes.size + deletes.size + open.size) && el("div.muted", {}, "No write was found."),
  ];
}

// Each gives what a trigger is sorted by. Names settle the rest.
const ORDERS = {
  "": (one, period) => {
    const [first] = firesIn(one, period);
    if (!one.fires) return [one.idle, one.timed ? 3 : 4, 0];
    if (!first) return [one.idle, 2, nextFire(one, period.to) ?? Number.MAX_VALUE];
    // What runs all day has no time of day, and would fill the top of the list.
    const isFrequent = firesIn(one, period).length > 4 * period.days.length;
    return [one.idle, Number(isFrequent), first - period.days.findLast((day) => day.from <= first).from];
  },
  name: () => [],
  runs: (one, period) => [-firesIn(one, period).length],
  longest: (one) => [-one.longest],
};
const byName = new Intl.Collator("en", { numeric: true }).compare;

function sortedTriggers(order, period) {
  const keyOf = ORDERS[Object.hasOwn(ORDERS, order) ? order : ""];
  const keyed = triggers.map((one) => [keyOf(one, period), one]);
  keyed.sort(([a, one], [b, other]) => a.map((key, at) => key - b[at]).find(Boolean) ?? byName(one.id, other.id));
  return keyed.map(([, one]) => one);
}

function isZone(name) {
  try {
    return Boolean(clockOf(name));
  } catch {
    return false;
  }
}

function scheduleKey() {
  const period = { days: [{ from: 0, to: 10 }] };
  const entry = (text, layers, kind = "") => el(`span${kind}`, {}, track(layers, period), text);
  return el(
    "div.key.muted",
    { "aria-hidden": true },
    entry("A run starts", { starts: [[5]] }),
    entry("Runs too close to tell apart", { band: [[0, 10]] }),
    triggers.some((one) => one.idle) && entry("Stopped or ended", { starts: [[5]] }, ".resting"),
    schedule.durations.length > 0 && [
      entry("Typical length", { typical: [[0, 10]] }),
      entry("Longest", { longest: [[0, 10]] }),
    ],
  );
}

function scheduleView() {
  const [heading, scale, notice] = [el("h2", { "aria-live": "polite" }), el("div"), el("p.notice")];
  const steps = new Map([-1, 1].map((step) => [step, el("button", {}, step < 0 ? "Previous week" : "Next week")]));
  let period, week, shown;

  function select(route) {
    const named = MONDAYS.map(isoDate).indexOf(route.week);
    const zone = !route.zone ? OWN_ZONE : isZone(route.zone) ? route.zone : "UTC";
    week = Math.max(named, 0);
    const days = upTo(7).filter((day) => !WEEKDAYS.includes(route.day) || WEEKDAYS[day] === route.day);
    const dates = days.map((day) => MONDAYS[week] + day * DAY);
    // A period remembers its times, which a search should not have to list again.
    if (shown !== `${zone} ${dates}`) {
      shown = `${zone} ${dates}`;
      period = periodOf(dates, zone);
      const span = distinct([period.days[0].date, period.days.at(-1).date]).join(" to ");
      refill(heading, span, el("span.muted", {}, ", ", breakable(zone)));
      refill(scale, el("span.spoken", {}, `Times in ${zone}`), axis(period));
    }
    refill(
      notice,
      route.week && named < 0 && `This report does not hold the week of ${route.week}. `,
      route.zone && route.zone !== zone && `This browser does not know the time zone ${route.zone}.`,
    );
    notice.hidden = !notice.textContent;
    for (const [step, button] of steps) button.setAttribute("aria-disabled", !MONDAYS[week + step]);
    return sortedTriggers(route.sort, period);
  }

  function toolbar(choose) {
    for (const [step, button] of steps)
      button.addEventListener("click", () => MONDAYS[week + step] && choose({ week: isoDate(MONDAYS[week + step]) }));
    const zones = distinct(["UTC", OWN_ZONE, ...Intl.supportedValuesOf("timeZone")]);
    const box = (key, label, blank, values) => {
      return filterBox({ key, label, blank, options: values.map((one) => [one, one]) }, currentRoute()[key], choose);
    };
    const choices = [box("day", "Day", "Whole week", WEEKDAYS), box("zone", "Time zone", "This browser’s", zones)];
    return [el("div.filters.period", {}, heading, [...steps.values()], choices), notice];
  }

  const tests = {
    "With a run on the days shown": (one) => firesIn(one, period).length,
    "Neither stopped nor ended": (one) => !one.idle,
    ...(schedule.durations.length && {
      "With runs that overlapped": (one) => one.starts.some((pipeline) => pipeline.real?.overlapped),
    }),
  };
  const orders = { name: "Name", runs: "Most runs", ...(schedule.durations.length && { longest: "Longest run" }) };
  const view = listView({
    title: "Schedule",
    lead: "What runs when, and what it writes. Marks are in the zone you choose, and words in the trigger’s own.",
    noun: "trigger",
    items: triggers,
    select,
    toolbar,
    textOf: (one) => {
      const names = [...one.writes, ...one.deletes].map((store) => store.name);
      return [one.words, ...ids([one, ...one.starts, ...one.below]), ...one.lost, ...names].join(" ");
    },
    filters: [
      namedTests(tests),
      fieldFilter("state", "State", plainOptions(triggers.map((one) => one.state))),
      fieldFilter("kind", "Kind", plainOptions(triggers.map((one) => one.kind))),
      { key: "sort", label: "Sort by", blank: "Time of day", options: Object.entries(orders) },
    ],
    columns: {
      Trigger: triggerCell,
      Times: (one) => [
        timesCell(one, period),
        schedule.hasHistory && one.starts.map((pipeline) => realLines(pipeline, one.starts.length === 1, period)),
      ],
      "What it runs and writes": workCell,
    },
  });
  view.classList.add("schedule");
  view.querySelector("th:nth-child(2)").replaceChildren(scale);
  const basis = `States are those in the files, as of ${utc(schedule.today).date}. The live factory may differ.`;
  const fabric = "Fabric keeps event triggers and interval schedules out of git, so more may run than is shown here.";
  const remarks = el("p.muted", {}, basis, schedule.fabric && ` ${fabric}`);
  view.querySelector(".card").before(el("div.remarks", {}, triggers.length > 0 && scheduleKey(), remarks));
  if (!triggers.length) for (const part of view.querySelectorAll(".filters, thead")) part.hidden = true;
  return view;
}

// The days stay in sight under the tabs, which take one line or two.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--tabs", `${target.offsetHeight}px`);
}).observe(document.querySelector(".top"));
