// Reads the page's data, and turns its numbers into references.

const data = JSON.parse(document.getElementById("data").textContent);
const { pipelines, triggers, findings, priorities } = data;
const LEVELS = ["error", "warning", "note"];
const OUTCOMES = Object.keys(data.outcomes);

const activityAt = ([pipeline, activity]) => pipelines[pipeline].activities[activity];
const byId = (things, id) => things.find((thing) => thing.id === id);
// Some callers send a message and others do not.
const isPartlyTold = ({ outcome, endings }) => outcome.endsWith("silent") && endings.some((one) => one.notified.length);
const isGreen = (failure) => failure.outcome.startsWith("green");

// A failure as it is in the runs that one trigger starts, or null if that trigger does not lead to it.
function underTrigger(failure, id) {
  if (!id) return failure;
  const endings = failure.endings.filter((one) => one.trigger?.id === id);
  return endings.length ? { ...failure, endings, outcome: endings[0].underTrigger } : null;
}

for (const ending of data.endings.flat()) {
  ending.pipeline = pipelines[ending.pipeline];
  ending.trigger = triggers[ending.trigger];
  ending.calls = ending.calls.map(activityAt);
  ending.notified = ending.notified.map(activityAt);
}

const liveness = ({ trigger }) => (trigger ? 2 - trigger.idle : 0);
for (const endings of data.endings) endings.sort((a, b) => liveness(b) - liveness(a));

for (const pipeline of pipelines) Object.assign(pipeline, { findings: [], callers: [], triggers: [], failures: [] });

for (const pipeline of pipelines) {
  const resolved = (numbers) => numbers.map((position) => pipeline.activities[position]);
  pipeline.top = resolved(pipeline.top);
  pipeline.reaching = pipeline.reaching.map((position) => triggers[position]);
  for (const activity of pipeline.activities) {
    const { call, failure, branches = [] } = activity;
    Object.assign(activity, { pipeline, findings: [] });
    activity.after = activity.after.map(([source, kind]) => ({
      from: pipeline.activities[source],
      to: activity,
      kind,
    }));
    for (const branch of branches) branch.activities = resolved(branch.activities);
    if (call) call.pipeline = pipelines[call.pipeline];
    if (call && !activity.inactive) call.pipeline?.callers.push(activity);
    if (failure) {
      for (const list of ["handlers", "notified", "skipped", "continued"]) failure[list] = resolved(failure[list]);
      Object.assign(failure, { activity, endings: data.endings[failure.endings] });
      pipeline.failures.push(failure);
    }
  }
  pipeline.green = pipeline.failures.filter(isGreen).length;
  pipeline.simulated = pipeline.failures.filter((failure) => failure.outcome !== "unreached").length;
}

for (const trigger of triggers) {
  trigger.starts = trigger.starts.map((position) => pipelines[position]);
  for (const pipeline of trigger.starts) pipeline.triggers.push(trigger);
}

const ranks = new Map(priorities.flatMap((one) => one.findings).map((id, position) => [id, position]));
findings.sort(
  (a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level) || (ranks.get(a.id) ?? 0) - (ranks.get(b.id) ?? 0),
);
const withCopies = (finding) => [finding, ...finding.copies];
for (const finding of findings) {
  // A copy is left out of the totals, but it is a finding of its own pipeline and activities like any other.
  const { level, rule } = finding;
  for (const copy of finding.copies) Object.assign(copy, { level, rule, original: finding, copies: [] });
  for (const one of withCopies(finding)) {
    one.pipeline = pipelines[one.pipeline];
    one.pipeline?.findings.push(one);
    one.anchors = one.anchors.map(activityAt);
    for (const activity of one.anchors) activity.findings.push(one);
  }
  for (const step of finding.steps) {
    step.pipeline = pipelines[step.pipeline];
    step.activity = step.pipeline?.activities[step.activity];
    step.status = /^(Succeeded|Failed|Skipped|Unknown|Cancelled|Rejected)\b/.exec(step.text)?.[0];
  }
}

const urgency = ({ outcome, endings }) => 3 * OUTCOMES.indexOf(outcome) - liveness(endings[0] ?? {});
const failures = pipelines.flatMap((pipeline) => pipeline.failures);
