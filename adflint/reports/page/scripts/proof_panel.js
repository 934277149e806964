// A finding and its proof: in words for the panel, and as marks for the drawing. Step 0 is the whole proof.

const PROOF_KINDS = {
  run: "Proof: a run in which it happens",
  exhaustive: "Proof: a complete search, and one example",
  rejected: "Proof: the service refuses it",
};

const proofHref = (finding, step, up) => href({ finding: finding.id, step, up });

// The calls that lead to a step in a child pipeline, outermost first. The step's subject spells them out.
function callsTo(finding, step) {
  const calls = [];
  let pipeline = finding.steps.findLast((one) => one.subject === "Run")?.pipeline;
  let rest = step?.subject ?? "";
  const next = () => pipeline?.activities.find((one) => one.call && rest.startsWith(`${one.id}/`));
  for (let call = next(); call; call = next()) {
    calls.push(call);
    [pipeline, rest] = [call.call.pipeline, rest.slice(call.id.length + 1)];
  }
  return calls;
}

// What the drawing shows at a step. A step may lie in a child pipeline, and be looked at from `up` calls above it.
function proofScene(finding, step, up) {
  const now = finding.steps[step - 1];
  const calls = callsTo(finding, now);
  const caller = calls[calls.length - up];
  const pipeline =
    (caller ?? now)?.pipeline ?? finding.pipeline ?? finding.steps.findLast((one) => one.pipeline)?.pipeline;
  const run = new Map();
  const told = finding.steps.slice(0, step || undefined);
  told.forEach(({ activity, status }, position) => {
    const earlier = run.get(activity);
    const caption = `${earlier ? `${earlier.caption},` : "step"} ${position + 1}`;
    if (activity) run.set(activity, { status: status ?? earlier?.status, caption });
  });
  const anchor = finding.anchors.find((one) => one.pipeline === pipeline);
  const latest = told.findLast((one) => one.activity && one.pipeline === pipeline)?.activity;
  // The last step is about the whole run, so the drawing stays where the run got to.
  const current = caller ?? (now ? (now.activity ?? latest ?? anchor) : (anchor ?? latest));
  const above = calls.slice(0, caller ? -up : undefined).map((call, depth) => {
    return el("a", { href: proofHref(finding, step, calls.length - depth) }, breakable(call.pipeline.id));
  });
  const trail = above.length > 0 && ["Inside ", joined(above, " › ")];
  const status = told.findLast((one) => one.pipeline === pipeline && !one.activity)?.status;
  return { pipeline, run: run.size ? run : null, current, status, trail };
}

function findingPanel(finding, step) {
  const [before, marked, after] = finding.excerpt;
  return [
    el(
      "p.eyebrow",
      {},
      levelTag(finding.level),
      " ",
      el("a", { href: href({ view: "findings", rule: finding.rule }) }, finding.rule),
    ),
    el("h2.message", { tabindex: -1 }, finding.message),
    finding.steps.length > 0 && section(PROOF_KINDS[finding.proof], proofList(finding, step)),
    listSection("The proof assumes", finding.assumed),
    section("Fix", el("p", {}, finding.remedy)),
    findingStores(finding),
    replaySection(finding.replay),
    section(
      "Where",
      el("p.muted", {}, breakable(finding.position)),
      el("pre", {}, before, el("mark", {}, marked), after),
    ),
    listSection("Copies with the same fault", finding.copies.map(copyEntry)),
  ];
}

// A link to a copy opens its original, which has the proof.
function copyNotice({ pipeline, position, original }) {
  const name = pipeline ? pipelineLink(pipeline) : breakable(position);
  return el("p.notice", {}, name, " has a copy of this fault. It is shown here in ", breakable(original.resource), ".");
}

const copyEntry = ({ pipeline, position }) => [
  pipeline && pipelineLink(pipeline),
  el("div.muted", {}, breakable(position)),
];

// `data-keep` lets the focus stay on a control while the panel is rebuilt.
function stepButton(selector, name, finding, to, content) {
  const exists = to >= 0 && to <= finding.steps.length;
  const onclick = () => exists && location.replace(proofHref(finding, to));
  return el(selector, { "data-keep": name, "aria-disabled": !exists, onclick }, content);
}

// It stands above the part of the panel that scrolls, so its buttons stay under the pointer.
function stepper(finding, step) {
  const last = finding.steps.length;
  return (
    last > 0 &&
    el(
      "div.stepping",
      {},
      stepButton("button", "back", finding, step - 1, "Back"),
      stepButton("button.primary", "next", finding, step + 1, step ? "Next" : "Step through"),
      el("span.muted", {}, step ? `Step ${step} of ${last}` : counted(last, "step")),
    )
  );
}

function proofList(finding, step) {
  const entries = finding.steps.map(({ subject, text, status = "" }, position) => {
    const control = stepButton("button.step", `step-${position}`, finding, position + 1, [
      el("b", {}, breakable(subject)),
      el("span", {}, status && statusTag(status), text.slice(status.length).replace(/^:/, "")),
    ]);
    return el("li", { "aria-current": position + 1 === step && "step" }, control);
  });
  return el("ol.proof", {}, entries);
}
