// Which triggers and pipelines start which. A large factory is shown around one of them at a time.

const WHOLE_GRAPH_UP_TO = 40;
const CALL_GAP = 110;
const CALL_KINDS = { call: "Starts", detached: "Does not wait", hiding: "Caller can hide its failure" };

function allCalls() {
  const calls = triggers.flatMap((trigger) => trigger.starts.map((to) => ({ from: trigger, to, kind: "call" })));
  for (const from of pipelines) {
    const unread = new Map();
    const kinds = new Map();
    for (const { call, failure } of from.activities.filter((activity) => activity.call && !activity.inactive)) {
      if (!call.pipeline && !unread.has(call.name)) unread.set(call.name, { id: call.name || "unnamed", caller: from });
      const to = call.pipeline ?? unread.get(call.name);
      const kind = call.waits === false ? "detached" : failure?.status === "Succeeded" ? "hiding" : "call";
      // Of several calls to one pipeline, the arrow shows one that loses a failure.
      if ((kinds.get(to) ?? "call") === "call") kinds.set(to, kind);
    }
    for (const [to, kind] of kinds) calls.push({ from, to, kind });
  }
  return calls;
}

// All that leads to `focus`, and all that it leads to.
function around(focus, calls) {
  const reach = (near, far) => {
    const found = new Set([focus]);
    for (const node of found) for (const call of calls) if (call[near] === node) found.add(call[far]);
    return found;
  };
  const [above, below] = [reach("to", "from"), reach("from", "to")];
  return {
    nodes: distinct([...above, ...below]),
    calls: calls.filter((call) => above.has(call.to) || below.has(call.from)),
  };
}

const focusHref = (node) => href({ view: "calls", [node.starts ? "trigger" : "pipeline"]: node.id });

function callBox(node, focus) {
  const worst = node.findings?.[0];
  const kind = node.starts ? `Trigger${node.idle ? `, ${node.state}` : ""}` : node.caller ? "Not followed" : "Pipeline";
  // The pipeline in focus opens; any other comes into focus.
  const opens = node.caller ?? (node === focus && node.activities && node);
  const link = el(
    "a.face",
    {
      href: opens ? href({ pipeline: opens.id }) : focusHref(node),
      "aria-current": String(node === focus),
      draggable: "false",
    },
    el("span.kind", {}, kind),
    el("span.title", {}, breakable(node.id)),
    node.green > 0 && el("span.aside.outcome.green-silent", {}, `${node.green} of ${node.simulated} can end green`),
    worst && levelTag(worst.level),
  );
  return {
    link,
    element: el(`div.box.node${node.starts ? ".trigger" : ""}${node.caller ? ".inactive" : ""}`, {}, link),
  };
}

function callPicker(focus, calls, query) {
  const called = new Set(calls.map((call) => call.to));
  const calling = new Set(calls.map((call) => call.from));
  const tops = pipelines.filter((one) => calling.has(one) && !called.has(one));
  const groups = {
    Triggers: triggers,
    "Top pipelines with no trigger": tops.filter((one) => one.showsStarts),
    "Top pipelines whose start is not in the files": tops.filter((one) => !one.showsStarts),
    "Started by others": pipelines.filter((one) => called.has(one)),
    "On their own": pipelines.filter((one) => !calling.has(one) && !called.has(one)),
  };
  const entry = (node) => {
    const keep = `${Boolean(node.starts)}-${node.id}`;
    return el(
      "a",
      { href: focusHref(node), "aria-current": String(node === focus), "data-keep": keep },
      breakable(node.id),
      idleTag(node),
    );
  };
  const lists = el("div");
  const search = (text) => {
    const found = matcher(text);
    const sections = Object.entries(groups).map(([title, nodes]) =>
      listSection(title, nodes.filter((one) => found(one.id)).map(entry), Infinity),
    );
    lists.replaceChildren(el("div", {}, sections.some(Boolean) ? sections : el("p.empty", {}, "Nothing matches.")));
  };
  search(query);
  return el("div.panel.picker", {}, searchBox("Find by name", query, search), lists);
}

function triggerSections(trigger) {
  const inSchedule = el("a", { href: href({ view: "schedule", q: trigger.id }) }, "See the schedule");
  const starts = listSection("It starts", trigger.starts.map(pipelineLink));
  return [el("p", {}, whenItRuns(trigger), " ", inSchedule), starts];
}

function focusPanel(focus) {
  const facts = focus.starts ? triggerSections(focus) : startersSections(focus);
  return el("div.panel.focus", {}, el("h2", { tabindex: -1 }, breakable(focus.id), idleTag(focus)), facts);
}

function showCalls(holder, route) {
  const calls = allCalls();
  const everything = distinct([...triggers, ...pipelines, ...calls.map((call) => call.to)]);
  let focus = byId(triggers, route.trigger) ?? byId(pipelines, route.pipeline);
  if (!focus && (route.trigger || route.pipeline))
    return holder.replaceChildren(notFound("trigger or pipeline", "calls"));
  if (!focus && !route.whole && everything.length > WHOLE_GRAPH_UP_TO) {
    const sizes = (triggers.length ? triggers : pipelines).map((node) => [around(node, calls).nodes.length, node]);
    focus = sizes.sort((a, b) => b[0] - a[0])[0][1];
  }
  const shown = focus ? around(focus, calls) : { nodes: everything, calls };
  const canvas = new Canvas("Call graph", legend(CALL_KINDS));
  const boxes = new Map(shown.nodes.map((node) => [node, callBox(node, focus)]));
  canvas.surface.append(...[...boxes.values()].map((box) => box.element));
  const bar = el(
    "header.heading",
    {},
    el("h1", { tabindex: -1 }, focus ? ["Calls around ", breakable(focus.id)] : "Call graph"),
    focus?.activities && el("a.button.primary", { href: href({ pipeline: focus.id }) }, "Open the pipeline"),
    focus?.starts &&
      el("a.button.primary", { href: href({ view: "failures", trigger: focus.id }) }, "Failures below it"),
    focus && el("a.button", { href: href({ view: "calls", whole: "yes" }) }, "Show everything"),
  );
  const earlier = holder.querySelector(".picker");
  const scrolled = earlier?.scrollTop ?? 0;
  const picker = callPicker(focus, calls, earlier?.querySelector("input").value);
  const side = el("aside.side", { "aria-label": "Triggers and pipelines" }, focus && focusPanel(focus), picker);
  holder.replaceChildren(el("div.workbench", {}, el("div.board", {}, bar, canvas.element), side));
  picker.scrollTop = scrolled;

  const measured = [...boxes.values()].map(measure);
  for (const box of measured) box.anchor = box.height >> 1;
  const arrows = shown.calls.map(({ from, to, kind }) => ({ from: boxes.get(from), to: boxes.get(to), kind }));
  canvas.show(arrange(canvas.surface, measured, arrows, CALL_GAP), measured, arrows);
  return canvas.choose(boxes.get(focus));
}
