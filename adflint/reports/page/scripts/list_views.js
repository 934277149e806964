// The three tables: findings, failures and pipelines.

const plainOptions = (values) =>
  distinct(values)
    .sort()
    .map((value) => [value, value]);
const none = () => el("span.muted", {}, "–");

function findingsView() {
  return listView({
    title: "Findings",
    lead: "Choose one to step through its proof on the drawing.",
    noun: "finding",
    items: findings,
    textOf: (one) => [one.message, one.rule, one.resource, one.position].join(" "),
    filters: [
      { key: "level", label: "Level", options: LEVELS.map((level) => [level, level]) },
      { key: "rule", label: "Rule", options: plainOptions(findings.map((one) => one.rule)) },
      { key: "resource", label: "In", options: plainOptions(findings.map((one) => one.resource)) },
    ].map((filter) => ({ ...filter, test: (one, value) => one[filter.key] === value })),
    columns: {
      Level: (one) => levelTag(one.level),
      "What happens": findingLink,
      In: (one) => (one.pipeline ? pipelineLink(one.pipeline) : breakable(one.resource)),
      Rule: (one) => el("code", {}, one.rule),
    },
  });
}

function someNames(names) {
  const shown = names.slice(0, 2).map((name) => el("div", {}, breakable(name)));
  return names.length ? [shown, names.length > 2 && el("span.muted", {}, `and ${names.length - 2} more`)] : none();
}

const notifiers = (failure) => distinct([...failure.notified, ...failure.endings.flatMap((one) => one.notified)]);

// How the runs at the top end, counted by status. With a trigger chosen, only its own.
function topRuns({ endings }) {
  const { trigger } = currentRoute();
  const above = endings.filter((one) => (trigger ? one.trigger?.id === trigger : one.trigger || one.calls.length));
  const lines = distinct(above.map((one) => one.status))
    .sort()
    .reverse()
    .map((status) => {
      const names = distinct(
        above.filter((one) => one.status === status).map((one) => (one.trigger ?? one.pipeline).id),
      );
      return el(
        "div",
        {},
        statusTag(status),
        " ",
        breakable(names[0]),
        names.length > 1 && el("span.muted", {}, ` and ${names.length - 1} more`),
      );
    });
  return lines.length ? lines : none();
}

function failuresView() {
  const ids = (things) => things.map((one) => one.id);
  const triggersOf = (failure) => failure.endings.flatMap((one) => one.trigger?.id ?? []);
  return listView({
    title: "Failure table",
    lead: "What happens when each step fails, worst first. Choose one to see that run on the drawing.",
    noun: "step",
    items: failures,
    textOf: (one) =>
      [one.activity.id, one.activity.pipeline.id, typeName(one.activity.type), ...ids(one.handlers)].join(" "),
    filters: [
      {
        key: "outcome",
        label: "In the end",
        options: Object.entries(data.outcomes),
        test: (one, value) => one.outcome === value,
      },
      {
        key: "trigger",
        label: "Trigger",
        options: plainOptions(ids(triggers)),
        test: (one, id) => triggersOf(one).includes(id),
      },
      {
        key: "resource",
        label: "Pipeline",
        options: plainOptions(failures.map((one) => one.activity.pipeline.id)),
        test: (one, id) => one.activity.pipeline.id === id,
      },
    ],
    columns: {
      "If this fails": ({ activity }) => [activityLink(activity), el("div.muted", {}, breakable(activity.pipeline.id))],
      "In the end": (one) => outcomeTag(one.outcome),
      "Its own run": (one) => (one.outcome === "unreached" ? none() : statusTag(one.status)),
      "The run at the top": topRuns,
      Handlers: (one) => someNames(ids(one.handlers)),
      "Told by": (one) =>
        isPartlyTold(one) ? el("span.muted", {}, "some callers only") : someNames(ids(notifiers(one))),
      "#Skipped": (one) => one.skipped.length || none(),
      "#Go on": (one) => one.continued.length || none(),
    },
  });
}

function pipelinesView() {
  const audited = pipelines.filter((one) => one.audited);
  const atLevel = (level) => (one) => one.findings.filter((finding) => finding.level === level).length || none();
  const tests = {
    "With findings": (one) => one.findings.length,
    "With failures that end green": (one) => one.green,
    "Started by a trigger": (one) => one.triggers.length,
    "Not started by anything here": (one) => !one.triggers.length && !one.callers.length,
  };
  return listView({
    title: "Pipelines",
    lead: "Choose one to see its drawing.",
    noun: "pipeline",
    items: audited,
    textOf: (one) => [one.id, one.folder, ...one.activities.map((activity) => activity.id)].join(" "),
    filters: [
      {
        key: "only",
        label: "Show",
        options: plainOptions(Object.keys(tests)),
        test: (one, name) => Object.hasOwn(tests, name) && tests[name](one),
      },
      {
        key: "folder",
        label: "Folder",
        options: plainOptions(audited.flatMap((one) => one.folder || [])),
        test: (one, name) => one.folder === name,
      },
    ],
    columns: {
      Pipeline: (one) => [pipelineLink(one), el("div.muted", {}, one.folder)],
      "Started by": (one) =>
        someNames(distinct([...one.triggers, ...one.callers.map((call) => call.pipeline)]).map((by) => by.id)),
      "#Activities": (one) => one.activities.length,
      "#Errors": atLevel("error"),
      "#Warnings": atLevel("warning"),
      "#Notes": atLevel("note"),
      "#End green": (one) => [one.green, el("span.muted", {}, ` of ${one.simulated}`)],
    },
  });
}
