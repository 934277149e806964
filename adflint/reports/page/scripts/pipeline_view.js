// A drawing with a panel beside it, for a pipeline, one of its activities, or a finding.

// It is kept while the pipeline stays the same, and with it the zoom and the position.
let workbench = null;

function newWorkbench(pipeline) {
  const drawing = new PipelineDrawing(pipeline);
  const panel = el("div.panel");
  const controls = el("div");
  const trail = el("div.trail.muted");
  const clear = el("a.button", { href: href({ pipeline: pipeline.id }) }, "Clear selection");
  const result = el("span.result");
  const bar = el(
    "header.heading",
    {},
    el("div.names", {}, trail, el("h1", { tabindex: -1 }, breakable(pipeline.id))),
    result,
    el(
      "div.tools",
      {},
      drawingSearch(drawing),
      clear,
      el("a.button", { href: href({ view: "calls", pipeline: pipeline.id }) }, "Call graph"),
    ),
  );
  const side = el("aside.side", { "aria-label": "Details" }, controls, panel);
  const element = el("div.workbench", {}, el("div.board", {}, bar, drawing.canvas.element), side);
  return { pipeline, drawing, panel, controls, trail, result, clear, element };
}

// The way back up from a child pipeline.
function callerTrail({ callers }) {
  const first = callers.filter((call, at) => callers.findIndex((one) => one.pipeline === call.pipeline) === at);
  const links = first.slice(0, 2).map((call) => el("a", { href: activityHref(call) }, breakable(call.pipeline.id)));
  const all = href({ view: "calls", pipeline: callers[0]?.call.pipeline.id });
  const rest = first.length > 2 && [" and ", el("a", { href: all }, `${first.length - 2} more`)];
  return links.length > 0 && ["Called by ", joined(links, ", "), rest];
}

// `subject` is what the panel is about; it keeps its scroll position while that stays the same.
function showOnDrawing(holder, subject, { pipeline, run, current, status, trail }, content, controls) {
  const scrolled = workbench?.subject === subject ? workbench.panel.scrollTop : 0;
  const isNew = workbench?.pipeline !== pipeline || !workbench.element.isConnected;
  if (isNew) workbench = newWorkbench(pipeline);
  const { drawing, panel } = workbench;
  refill(workbench.trail, trail || callerTrail(pipeline));
  refill(workbench.result, status && ["Run ", statusTag(status)]);
  refill(workbench.controls, controls);
  workbench.clear.hidden = subject === pipeline;
  if (isNew) {
    holder.replaceChildren(workbench.element);
    drawing.draw();
  }
  drawing.mark(run, current, currentRoute().trigger);
  refill(panel, content);
  panel.scrollTop = scrolled;
  panel.querySelector("[aria-current=step]")?.scrollIntoView({ block: "nearest" });
  workbench.subject = subject;
}

function showPipeline(holder, route) {
  const pipeline = byId(pipelines, route.pipeline);
  const activity = pipeline && byId(pipeline.activities, route.activity);
  if (!pipeline) holder.replaceChildren(notFound("pipeline", "pipelines"));
  else if (route.activity && !activity) holder.replaceChildren(notFound("activity", "failures"));
  else if (activity) showOnDrawing(holder, activity, failureScene(activity), activityPanel(activity, route.trigger));
  else showOnDrawing(holder, pipeline, { pipeline }, pipelinePanel(pipeline));
}

function showFinding(holder, route) {
  const named = byId(findings.flatMap(withCopies), route.finding);
  if (!named) return holder.replaceChildren(notFound("finding", "findings"));
  const finding = named.original ?? named;
  const step = Math.min(Math.max(parseInt(route.step, 10) || 0, 0), finding.steps.length);
  const scene = proofScene(finding, step, parseInt(route.up, 10) || 0);
  const content = [named.original && copyNotice(named), findingPanel(finding, step)];
  if (scene.pipeline) return showOnDrawing(holder, finding, scene, content, stepper(finding, step));
  const title = el("h1", { tabindex: -1 }, finding.resource);
  return holder.replaceChildren(el("section.sheet", {}, title, el("article.card.panel", {}, content)));
}

function notFound(noun, view) {
  return el(
    "section.sheet",
    {},
    el("h1", { tabindex: -1 }, `This report has no such ${noun}`),
    el(
      "p.lead",
      {},
      "The link may come from another version of the factory. ",
      el("a", { href: href({ view }) }, `See all ${view}.`),
    ),
  );
}
