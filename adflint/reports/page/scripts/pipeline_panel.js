// The panel beside a pipeline in which nothing is chosen.

const NOT_AUDITED = "This pipeline is outside the paths of the report, so its own findings and failures are not shown.";
const NOT_STARTED = "No trigger or caller that was read leads to this pipeline.";

function pipelinePanel(pipeline) {
  const byEnding = OUTCOMES.map((outcome) => {
    const alike = pipeline.failures.filter((failure) => failure.outcome === outcome);
    return listSection(
      outcomeTag(outcome),
      alike.map((failure) => activityLink(failure.activity)),
    );
  });
  const starters = [
    ...pipeline.triggers.map((trigger) => ["Trigger ", triggerLink(trigger)]),
    ...pipeline.callers.map((call) => [pipelineLink(call.pipeline), " › ", activityLink(call)]),
  ];
  const share = `${number(pipeline.green)} of ${counted(pipeline.simulated, "failure")} can end in a green run.`;
  return [
    el("h2", { tabindex: -1 }, counted(pipeline.activities.length, "activity", "activities")),
    !pipeline.audited && el("p.notice", {}, NOT_AUDITED),
    pipeline.simulated > 0 && el("p", {}, `${share} Choose an activity to see what its failure does.`),
    listSection("Findings", pipeline.findings.map(findingEntry)),
    byEnding,
    listSection("Started by", starters) ?? el("p.muted", {}, NOT_STARTED),
    el("p.muted", {}, pipeline.path),
  ];
}
