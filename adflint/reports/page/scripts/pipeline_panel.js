// The panel beside a pipeline in which nothing is chosen.

const NOT_AUDITED = "This pipeline is outside the paths of the report, so its own findings and failures are not shown.";

// Where the files cannot hold every trigger, the lack of one says nothing.
function noStartNote(pipelines, what = "this pipeline", starter = "trigger or caller that was read") {
  const isCertain = pipelines.every((one) => one.showsStarts);
  return el(
    "p.muted",
    {},
    isCertain ? `No ${starter} leads to ${what}.` : `The files do not show what starts ${what}.`,
  );
}

function startersSections(pipeline) {
  const direct = [...pipeline.triggers.map((one) => ["Trigger ", triggerLink(one)]), ...pipeline.callers.map(callLink)];
  const indirect = pipeline.reaching.filter((one) => !pipeline.triggers.includes(one));
  return [
    listSection("Started by", direct) ?? noStartNote([pipeline]),
    listSection("Triggers above its callers", indirect.map(triggerLink)),
    direct.length > 0 && !pipeline.reaching.length && noStartNote([pipeline], "its callers", "trigger"),
  ];
}

function pipelinePanel(pipeline) {
  const byEnding = OUTCOMES.map((outcome) => {
    const alike = pipeline.failures.filter((failure) => failure.outcome === outcome);
    return listSection(
      outcomeTag(outcome),
      alike.map((failure) => activityLink(failure.activity)),
    );
  });
  return [
    el("h2", { tabindex: -1 }, counted(pipeline.activities.length, "activity", "activities")),
    !pipeline.audited && el("p.notice", {}, NOT_AUDITED),
    pipeline.simulated > 0 &&
      el(
        "p",
        {},
        greenShare(pipeline),
        " failures can end in a green run. Choose an activity to see what its failure does.",
      ),
    listSection("Findings", pipeline.findings.map(findingEntry)),
    byEnding,
    startersSections(pipeline),
    el("p.muted", {}, pipeline.path),
  ];
}
