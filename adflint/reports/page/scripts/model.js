// Reads the page's data, and turns its numbers into references.

const data = JSON.parse(document.getElementById("data").textContent);
const { pipelines, triggers, findings } = data;
const LEVELS = ["error", "warning", "note"];
const OUTCOMES = Object.keys(data.outcomes);

const activityAt = ([pipeline, activity]) => pipelines[pipeline].activities[activity];
const byId = (things, id) => things.find((thing) => thing.id === id);
// Some callers send a message and others do not.
const isPartlyTold = ({ outcome, endings }) => outcome.endsWith("silent") && endings.some((one) => one.notified.length);
const isGreen = (failure) => failure.outcome.startsWith("green");

for (const ending of data.endings.flat()) {
  ending.pipeline = pipelines[ending.pipeline];
  ending.trigger = triggers[ending.trigger];
  ending.calls = ending.calls.map(activityAt);
  ending.notified = ending.notified.map(activityAt);
}

for (const endings of data.endings) endings.sort((a, b) => Boolean(b.trigger) - Boolean(a.trigger));

for (const pipeline of pipelines) Object.assign(pipeline, { findings: [], callers: [], triggers: [], failures: [] });

for (const pipeline of pipelines) {
  const resolved = (numbers) => numbers.map((position) => pipeline.activities[position]);
  pipeline.top = resolved(pipeline.top);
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

findings.sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
for (const finding of findings) {
  finding.pipeline = pipelines[finding.pipeline];
  finding.pipeline?.findings.push(finding);
  finding.anchors = finding.anchors.map(activityAt);
  for (const activity of finding.anchors) activity.findings.push(finding);
  for (const step of finding.steps) {
    step.pipeline = pipelines[step.pipeline];
    step.activity = step.pipeline?.activities[step.activity];
    step.status = /^(Succeeded|Failed|Skipped|Unknown|Cancelled|Rejected)\b/.exec(step.text)?.[0];
  }
}

const urgency = ({ outcome, endings }) => 2 * OUTCOMES.indexOf(outcome) + (endings.some((one) => one.trigger) ? 0 : 1);
const failures = pipelines.flatMap((pipeline) => pipeline.failures).sort((a, b) => urgency(a) - urgency(b));
