// What the failure of one activity does: in words for the panel, and as marks for the drawing.

function failureScene(current) {
  const { failure, pipeline } = current;
  // No status means that no run was found.
  if (!failure || !/\w/.test(failure.statuses)) return { pipeline, current };
  const captions = new Map([
    ...failure.continued.map((one) => [one, "goes on"]),
    ...failure.handlers.map((one) => [one, "handler"]),
    ...failure.notified.map((one) => [one, "tells"]),
  ]);
  const run = new Map();
  pipeline.activities.forEach((activity, position) => {
    const status = data.statuses[failure.statuses[position]];
    if (status) run.set(activity, { status, caption: captions.get(activity) });
  });
  return { pipeline, run, current, status: failure.status };
}

function activityPanel(activity, trigger) {
  const { call, failure } = activity;
  const child =
    call &&
    (call.pipeline ? pipelineLink(call.pipeline) : [call.name || "a pipeline", ", which could not be followed"]);
  return [
    el("p.eyebrow", {}, typeName(activity.type)),
    el("h2", { tabindex: -1 }, failure ? ["If “", breakable(activity.id), "” fails"] : breakable(activity.id)),
    call && el("p", {}, "It calls ", child, "."),
    failure ? failureSections(failure, trigger) : el("p", {}, whyNoFailure(activity)),
    touchedSections([activity], "It"),
    listSection("Findings", activity.findings.map(findingEntry)),
    listSection(
      "It waits for",
      activity.after.map(({ from, kind }) => [activityLink(from), el("span.muted", {}, ` ${ARROW_KINDS[kind].label}`)]),
    ),
  ];
}

function whyNoFailure({ pipeline, inactive, branches, call, type }) {
  if (!pipeline.audited) return NOT_AUDITED;
  if (inactive) return `It is inactive (${inactive}), so it does not run.`;
  if (branches) return "It fails when a step inside it fails. Choose one of those.";
  if (type === "Fail") return "It passes on the failure of an earlier step. Choose that step to see the run.";
  if (call) return "It does not wait, so a failure of that pipeline never reaches this run.";
  return "It calls nothing outside, so it is not in the failure table. The rules check its expressions.";
}

const reasonLine = ({ reason }) => reason && el("div.reason", {}, "Reason: ", reason);

function failureSections(failure, trigger) {
  const fate = failure.status === "Rejected" ? "The service refuses this pipeline." : "No run gets to this activity.";
  const unreached = el("div.verdict.unreached", {}, outcomeTag("unreached"), fate, reasonLine(failure));
  return [failure.outcome === "unreached" ? unreached : runDetails(failure, trigger), replaySection(failure.replay)];
}

function runDetails(whole, trigger) {
  const failure = underTrigger(whole, trigger) ?? whole;
  const everyRun = el("a", { href: activityHref(whole.activity) }, "Show every run");
  return [
    trigger &&
      el(
        "p.muted",
        {},
        failure === whole
          ? [breakable(trigger), " does not lead to it. "]
          : ["In the runs of ", breakable(trigger), ". "],
        everyRun,
      ),
    el(
      `div.verdict.${failure.outcome}`,
      {},
      outcomeTag(failure.outcome),
      el("div", {}, "This pipeline’s run ends ", statusTag(failure.status)),
      reasonLine(failure),
      isGreen(failure) && failure.status !== "Succeeded" && el("div", {}, "A run above it can still succeed."),
      isPartlyTold(failure) && el("div", {}, "Only some of its callers send a message."),
    ),
    listSection("It could end otherwise, depending on", failure.dependsOn),
    listSection("This run also assumes that", failure.premises, 3),
    failure.happened && el("p", {}, `It failed ${failure.happened}.`),
    listSection("Handlers that run", failure.handlers.map(activityLink)) ??
      el("p.muted", {}, "No handler runs in this pipeline."),
    listSection("Somebody is told by", failure.notified.map(activityLink)),
    listSection("Skipped", failure.skipped.map(activityLink)),
    listSection("Goes on regardless", failure.continued.map(activityLink)),
    failureStores(failure, trigger),
    runsSection(runsAbove(failure)) ?? noStartNote([failure.activity.pipeline]),
  ];
}

// Runs that end alike are one entry, beginning with those that end green and tell nobody.
function runsSection(endings) {
  const wording = ({ status, notified }) => `${status}${notified.length ? ", and a caller tells somebody" : ""}`;
  const quietness = ({ status, notified }) => 2 * (status === "Succeeded") + !notified.length;
  const sorted = endings.toSorted((a, b) => quietness(b) - quietness(a));
  const groups = distinct(sorted.map(wording)).map((words) => {
    const alike = sorted.filter((one) => wording(one) === words);
    const { status } = alike[0];
    const heading = [counted(alike.length, "run ends", "runs end"), " ", statusTag(status), words.slice(status.length)];
    return el("div.alike", {}, el("b", {}, heading), entryList(alike.map(endingEntry), 2));
  });
  return groups.length ? section(countedTitle("Runs at the top", endings.length), groups) : null;
}

function endingEntry({ pipeline, trigger, calls, notified }) {
  const detail = (label, links, separator) => links.length > 0 && el("div.muted", {}, label, joined(links, separator));
  return [
    el("div", {}, pipelineLink(pipeline)),
    trigger && el("div.muted", {}, "started by ", triggerLink(trigger)),
    detail("through ", calls.toReversed().map(activityLink), " › "),
    detail("told by ", notified.map(activityLink), ", "),
  ];
}
