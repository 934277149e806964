// A finding and its proof: in words for the panel, and as marks for the drawing. Step 0 is the whole proof.

const PROOF_KINDS = {
  run: "Proof: a run in which it happens",
  exhaustive: "Proof: a complete search, and one example",
  rejected: "Proof: the service refuses it",
};

// What the drawing shows at a step. The steps of a proof may lie in a child pipeline.
function proofScene(finding, step) {
  const now = finding.steps[step - 1];
  const pipeline = now?.pipeline ?? finding.pipeline ?? finding.steps.findLast((one) => one.pipeline)?.pipeline;
  const run = new Map();
  const told = finding.steps.slice(0, step || undefined);
  told.forEach(({ activity, status }, position) => {
    const earlier = run.get(activity);
    const caption = `${earlier ? `${earlier.caption},` : "step"} ${position + 1}`;
    if (activity) run.set(activity, { status: status ?? earlier?.status, caption });
  });
  const current = now ? now.activity : finding.anchors.find((one) => one.pipeline === pipeline);
  const status = told.findLast((one) => one.pipeline === pipeline && !one.activity)?.status;
  return { pipeline, run: run.size ? run : null, current, status };
}

function findingPanel(finding, step) {
  const [before, marked, after] = finding.excerpt;
  const section = (title, ...content) => el("section", {}, el("h3", {}, title), content);
  return [
    el(
      "p.eyebrow",
      {},
      levelTag(finding.level),
      " ",
      el("a", { href: href({ view: "findings", rule: finding.rule }) }, finding.rule),
    ),
    el("h2.message", { tabindex: -1 }, finding.message),
    finding.steps.length > 0 && section(PROOF_KINDS[finding.proof], stepper(finding, step)),
    listSection("The proof assumes", finding.assumed),
    section("Fix", el("p", {}, finding.remedy)),
    finding.replay && section("Replay it", el("pre.command", {}, finding.replay)),
    section("Where", el("p.muted", {}, finding.position), el("pre", {}, before, el("mark", {}, marked), after)),
  ];
}

function stepper(finding, step) {
  const last = finding.steps.length;
  const go = (to) => {
    if (to >= 0 && to <= last) location.replace(href({ finding: finding.id, step: to }));
  };
  // `data-keep` lets the focus stay on a control while the panel is rebuilt.
  const button = (selector, name, text, to) => {
    return el(selector, { "data-keep": name, "aria-disabled": to < 0 || to > last, onclick: () => go(to) }, text);
  };
  const entries = finding.steps.map(({ subject, text, status = "" }, position) => {
    const control = button(
      "button.step",
      `step-${position}`,
      [
        el("b", {}, breakable(subject)),
        el("span", {}, status && statusTag(status), text.slice(status.length).replace(/^:/, "")),
      ],
      position + 1,
    );
    return el("li", { "aria-current": position + 1 === step && "step" }, control);
  });
  const onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(step + move);
  };
  const controls = el(
    "div.stepping",
    {},
    button("button", "back", "Back", step - 1),
    button("button.primary", "next", step ? "Next" : "Step through", step + 1),
    el("span.muted", {}, step ? `Step ${step} of ${last}` : counted(last, "step")),
  );
  return el("div", { onkeydown }, controls, el("ol.proof", {}, entries));
}
