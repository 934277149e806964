// All that is on show is named after the "#" of the address, so every view has a link and Back works.

const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const href = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;

// Changes the address without a new entry in the history.
const amendRoute = (changes) => history.replaceState(history.state, "", href({ ...currentRoute(), ...changes }));

const activityHref = (activity, trigger) => href({ pipeline: activity.pipeline.id, activity: activity.id, trigger });
// A chosen trigger stays chosen from one activity to the next.
const activityLink = (activity) =>
  el("a", { href: activityHref(activity, currentRoute().trigger) }, breakable(activity.id));
const pipelineLink = (pipeline) => el("a", { href: href({ pipeline: pipeline.id }) }, breakable(pipeline.id));
const triggerLink = (trigger) => [
  el("a", { href: href({ view: "calls", trigger: trigger.id }) }, breakable(trigger.id)),
  idleTag(trigger),
];
const callLink = (call) => [pipelineLink(call.pipeline), " › ", activityLink(call)];
// A number that leads to a list of just that many rows.
const countLink = (total, route) => el(`a.count${total ? "" : ".muted"}`, { href: href(route) }, number(total));
const findingLink = (finding) => el("a.quiet", { href: href({ finding: finding.id }) }, finding.message);
const copyNote = ({ original }) =>
  original && el("div.muted", {}, "copy of a finding in ", breakable(original.resource));
const findingEntry = (finding) => [levelTag(finding.level), " ", findingLink(finding), copyNote(finding)];
