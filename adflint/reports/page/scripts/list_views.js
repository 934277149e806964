// The three tables: findings, failures and pipelines. A search matches the names that a row shows, and no others.

const plainOptions = (values) =>
  distinct(values)
    .sort()
    .map((value) => [value, value]);
const ids = (things) => things.map((one) => one.id);
const fieldFilter = (key, label, options) => ({ key, label, options, test: (one, value) => one[key] === value });
const triggerOptions = (some) => some.map(({ id, idle, state }) => [id, idle ? `${id} (${state})` : id]);
const namedTests = (tests) => ({
  key: "only",
  label: "Show",
  options: plainOptions(Object.keys(tests)),
  test: (one, name) => Object.hasOwn(tests, name) && tests[name](one),
});

// The first few, beginning with any that the search asks for.
function someNames(things, most = 2) {
  const sorted = things.toSorted((a, b) => isSought(b.id) - isSought(a.id));
  const shown = sorted.slice(0, most).map((one) => el("span.line", {}, breakable(one.id), idleTag(one), " "));
  return things.length > 0 && [shown, things.length > most && el("span.muted", {}, `and ${things.length - most} more`)];
}

function findingsView() {
  const members = new Map(priorities.map((one) => [one.findings[0], new Set(one.findings)]));
  const textOf = (one) => [one.level, one.message, one.rule, one.resource].join(" ");
  // A copy has a row only where the search or the chosen definition would miss its original.
  function select({ q, resource }) {
    const found = matcher(q);
    const fits = (one) => (!resource || one.resource === resource) && found(textOf(one));
    return findings.flatMap((one) => (fits(one) ? one : one.copies.filter(fits).slice(0, resource ? Infinity : 1)));
  }
  return listView({
    title: "Findings",
    lead: "Choose one to step through its proof on the drawing.",
    noun: "finding",
    items: findings,
    select,
    filters: [
      {
        key: "priority",
        label: "To do",
        options: priorities.map((one, position) => [one.findings[0], `${position + 1}. ${one.title}`]),
        test: (one, first) => members.get(first)?.has((one.original ?? one).id),
      },
      fieldFilter(
        "level",
        "Level",
        LEVELS.map((level) => [level, level]),
      ),
      fieldFilter("rule", "Rule", plainOptions(findings.map((one) => one.rule))),
      { key: "resource", label: "In", options: plainOptions(findings.flatMap(withCopies).map((one) => one.resource)) },
    ],
    columns: {
      Level: (one) => levelTag(one.level),
      "What happens": findingLink,
      In: (one) => [
        one.pipeline ? pipelineLink(one.pipeline) : breakable(one.resource),
        one.copies.length > 0 && el("div.muted", {}, `and ${counted(one.copies.length, "copy", "copies")}`),
        copyNote(one),
      ],
      Rule: (one) => el("code", {}, one.rule),
    },
  });
}

const notifiers = (failure) => distinct([...failure.notified, ...failure.endings.flatMap((one) => one.notified)]);
const runsAbove = (failure) => failure.endings.filter((one) => one.trigger || one.calls.length);
const starters = (endings) => distinct(endings.map((one) => one.trigger ?? one.pipeline));

// How the runs at the top end, with a line for each status.
function topRuns(failure) {
  const above = runsAbove(failure);
  const line = (status) => {
    return el(
      "div.run",
      {},
      statusTag(status),
      " ",
      someNames(starters(above.filter((one) => one.status === status)), 1),
    );
  };
  return (
    above.length > 0 &&
    distinct(above.map((one) => one.status))
      .sort()
      .reverse()
      .map(line)
  );
}

// Choices for "In the end" that take in several outcomes.
const OUTCOME_GROUPS = [
  { value: "green", text: "Ends green, told or not", test: isGreen },
  { value: "reached", text: "All that are reached", test: (one) => one.outcome !== "unreached" },
];

function failuresView() {
  return listView({
    title: "Failure table",
    lead: "What happens when each step fails, worst first. Choose one to see that run on the drawing.",
    noun: "step",
    items: failures,
    select: ({ trigger }) =>
      failures.flatMap((one) => underTrigger(one, trigger) ?? []).sort((a, b) => urgency(a) - urgency(b)),
    textOf: (one) => {
      const named = [
        one.activity,
        one.activity.pipeline,
        ...one.handlers,
        ...notifiers(one),
        ...starters(runsAbove(one)),
      ];
      return [typeName(one.activity.type), ...ids(named)].join(" ");
    },
    filters: [
      {
        key: "outcome",
        label: "In the end",
        options: [...Object.entries(data.outcomes), ...OUTCOME_GROUPS.map(({ value, text }) => [value, text])],
        test: (one, value) => OUTCOME_GROUPS.find((group) => group.value === value)?.test(one) ?? one.outcome === value,
      },
      {
        key: "trigger",
        label: "Trigger",
        options: triggerOptions(triggers),
      },
      {
        key: "resource",
        label: "Pipeline",
        options: plainOptions(failures.map((one) => one.activity.pipeline.id)),
        test: (one, id) => one.activity.pipeline.id === id,
      },
    ],
    columns: {
      "If this fails": ({ activity }) => [
        activityLink(activity),
        el("div.muted", {}, typeName(activity.type), " in ", breakable(activity.pipeline.id)),
      ],
      "In the end": (one) => outcomeTag(one.outcome),
      "Its own run": (one) => one.status !== "Unreached" && statusTag(one.status),
      "The run at the top": topRuns,
      Handlers: (one) => someNames(one.handlers),
      "Told by": (one) => {
        const names = someNames(notifiers(one));
        return isPartlyTold(one) ? [el("div.muted", {}, "In some runs only: "), names] : names;
      },
      "#Skipped": (one) => one.skipped.length,
      "#Go on": (one) => one.continued.length,
    },
  });
}

function pipelinesView() {
  const audited = pipelines.filter((one) => one.audited);
  const startedBy = (one) => distinct([...one.triggers, ...one.callers.map((call) => call.pipeline)]);
  const atLevel = (level) => (one) => {
    const total = one.findings.filter((finding) => finding.level === level).length;
    return total > 0 && countLink(total, { view: "findings", level, resource: one.id });
  };
  const tests = {
    "With findings": (one) => one.findings.length,
    "With failures that end green": (one) => one.green,
    "Started by a trigger": (one) => one.triggers.length,
    ...(audited.some((one) => one.showsStarts) && {
      "Not started by anything here": (one) => one.showsStarts && !startedBy(one).length,
    }),
    ...(audited.some((one) => !one.showsStarts) && {
      "Whose start is not in the files": (one) => !one.showsStarts && !startedBy(one).length,
    }),
  };
  return listView({
    title: "Pipelines",
    lead: "Choose one to see its drawing. The search also finds a pipeline by one of its activities.",
    noun: "pipeline",
    items: audited,
    textOf: (one) => [one.folder, ...ids([one, ...startedBy(one), ...one.activities])].join(" "),
    filters: [
      namedTests(tests),
      fieldFilter("folder", "Folder", plainOptions(audited.flatMap((one) => one.folder || []))),
    ],
    columns: {
      Pipeline: (one) => {
        const found = someNames(
          one.activities.filter((activity) => isSought(activity.id)),
          1,
        );
        return [
          pipelineLink(one),
          el("div.muted", {}, breakable(one.folder)),
          found && el("div.run.muted", {}, "Has ", found),
        ];
      },
      "Started by": (one) => someNames(startedBy(one)),
      "#Activities": (one) => one.activities.length,
      "#Errors": atLevel("error"),
      "#Warnings": atLevel("warning"),
      "#Notes": atLevel("note"),
      "#End green": greenShare,
    },
  });
}

function greenShare({ id, green, simulated }) {
  const rows = (total, outcome) => countLink(total, { view: "failures", outcome, resource: id });
  return [rows(green, "green"), el("span.muted", {}, " of "), rows(simulated, "reached")];
}
