// All that is on show is named after the "#" of the address, so every view has a link and Back works.

const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const href = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;

// Changes the address without a new entry in the history.
const amendRoute = (changes) => history.replaceState(null, "", href({ ...currentRoute(), ...changes }));

const activityHref = (activity) => href({ pipeline: activity.pipeline.id, activity: activity.id });
const activityLink = (activity) => el("a", { href: activityHref(activity) }, breakable(activity.id));
const pipelineLink = (pipeline) => el("a", { href: href({ pipeline: pipeline.id }) }, breakable(pipeline.id));
const triggerLink = (trigger) => el("a", { href: href({ view: "calls", trigger: trigger.id }) }, breakable(trigger.id));
const findingLink = (finding) => el("a.quiet", { href: href({ finding: finding.id }) }, finding.message);
const findingEntry = (finding) => [levelTag(finding.level), " ", findingLink(finding)];
