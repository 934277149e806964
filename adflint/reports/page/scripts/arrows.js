// Draws arrows. Each kind has Studio's colour, and also a sign and a line pattern of its own.

// In the order in which Studio lists them down the side of an activity.
const ARROW_KINDS = {
  skip: { label: "On skip", sign: "M-3.5 2.5V1A2.5 2.5 0 0 1-1-1.5H3.5M1-4L3.5-1.5L1 1" },
  success: { label: "On success", sign: "M-3.5 0L-1 2.5L3.5-2.5" },
  fail: { label: "On fail", sign: "M-3-3L3 3M3-3L-3 3" },
  completion: { label: "On completion", sign: "M-3.5 0H3.5M.5-3L3.5 0L.5 3" },
};
const HEAD_LENGTH = 8;

function arrowShape(kind, points) {
  const [startX, startY] = points[0];
  const [endX, endY] = points.at(-1);
  // Drawn from the head backwards, so that the dashes of arrows that share a lane coincide.
  const line = [...points.slice(0, -1), [endX - HEAD_LENGTH, endY]].reverse().map(([x, y], position, all) => {
    if (!position) return `M${x} ${y}`;
    const [lastX, lastY] = all[position - 1];
    const middle = (lastX + x) / 2;
    return y === lastY || x === lastX ? `L${x} ${y}` : `C${middle} ${lastY} ${middle} ${y} ${x} ${y}`;
  });
  const port =
    kind in ARROW_KINDS &&
    svg(
      "g",
      { transform: `translate(${startX + PORT_SIZE / 2} ${startY})` },
      svg("rect", { class: "port", x: -PORT_SIZE / 2, y: -PORT_SIZE / 2, width: PORT_SIZE, height: PORT_SIZE, rx: 2 }),
      svg("path", { class: "sign", d: ARROW_KINDS[kind].sign }),
    );
  return svg(
    "g",
    { class: `arrow ${kind}` },
    svg("path", { class: "line", d: line.join("") }),
    svg("path", { class: "head", d: `M${endX} ${endY}l${-HEAD_LENGTH} -4.5v9z` }),
    port,
  );
}

function arrowLayer(arrows, { width, height }) {
  for (const arrow of arrows) arrow.element = arrowShape(arrow.kind, arrow.points);
  return svg(
    "svg",
    { class: "arrows", width, height, "aria-hidden": true },
    arrows.map((arrow) => arrow.element),
  );
}

// `labels` maps each kind of arrow to its meaning.
function legend(labels) {
  const entries = Object.entries(labels).map(([kind, label]) => {
    const sample = svg(
      "svg",
      { width: 48, height: 16, "aria-hidden": true },
      arrowShape(kind, [
        [0, 8],
        [48, 8],
      ]),
    );
    return el("li", {}, sample, label);
  });
  return el("ul.legend", { "aria-label": "Kinds of arrow" }, entries);
}
