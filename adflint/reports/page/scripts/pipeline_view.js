// A drawing with a panel beside it, for a pipeline, one of its activities, or a finding.

// It is kept while the pipeline stays the same, and with it the zoom and the position.
let workbench = null;

function newWorkbench(pipeline) {
  const drawing = new PipelineDrawing(pipeline);
  const panel = el("aside.panel", { "aria-label": "Details" });
  const clear = el("a.button", { href: href({ pipeline: pipeline.id }) }, "Clear selection");
  const result = el("span.result");
  const bar = el(
    "header.heading",
    {},
    el("h1", { tabindex: -1 }, breakable(pipeline.id)),
    result,
    clear,
    el("a.button", { href: href({ view: "calls", pipeline: pipeline.id }) }, "Show in call graph"),
  );
  const element = el("div.workbench", {}, el("div.board", {}, bar, drawing.canvas.element), panel);
  return { pipeline, drawing, panel, result, clear, element };
}

// `subject` is what the panel is about; it keeps its scroll position while that stays the same.
function showOnDrawing(holder, subject, { pipeline, run, current, status }, content) {
  if (workbench?.pipeline !== pipeline || !workbench.element.isConnected) {
    workbench = newWorkbench(pipeline);
    holder.replaceChildren(workbench.element);
    workbench.drawing.draw();
  }
  const { drawing, panel, result, clear } = workbench;
  drawing.mark(run, current);
  result.replaceChildren(...(status ? ["Run ", statusTag(status)] : []));
  clear.hidden = subject === pipeline;
  const scrolled = workbench.subject === subject ? panel.scrollTop : 0;
  panel.replaceChildren(el("div", {}, content));
  panel.scrollTop = scrolled;
  panel.querySelector("[aria-current=step]")?.scrollIntoView({ block: "nearest" });
  workbench.subject = subject;
}

function showPipeline(holder, route) {
  const pipeline = byId(pipelines, route.pipeline);
  const activity = pipeline && byId(pipeline.activities, route.activity);
  if (!pipeline) holder.replaceChildren(notFound("pipeline", "pipelines"));
  else if (route.activity && !activity) holder.replaceChildren(notFound("activity", "failures"));
  else if (activity) showOnDrawing(holder, activity, failureScene(activity), activityPanel(activity));
  else showOnDrawing(holder, pipeline, { pipeline }, pipelinePanel(pipeline));
}

function showFinding(holder, route) {
  const finding = byId(findings, route.finding);
  if (!finding) return holder.replaceChildren(notFound("finding", "findings"));
  const step = Math.min(Math.max(parseInt(route.step, 10) || 0, 0), finding.steps.length);
  const scene = proofScene(finding, step);
  const content = findingPanel(finding, step);
  if (scene.pipeline) return showOnDrawing(holder, finding, scene, content);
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
