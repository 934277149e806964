// Lays a graph out from left to right, in columns. Arrows bend only in the gaps between columns, and one that passes
// a column gets a lane there, so none crosses a box. It runs in the browser because boxes take their size from their
// text, and the call graph is laid out anew around each choice.

const ROW_GAP = 30;
const LANE_GAP = 20;
const PORT_SIZE = 14;
const CIRCLE_ROOM = 24;
const SWEEPS = 6;

// `boxes` have a width, a height and an `anchor`: how far below their top the arrows attach. They are given x and y.
// `arrows` have a `from`, a `to`, a `kind`, and may leave a `port` below the anchor. They are given `points`.
function layOut(boxes, arrows, columnGap) {
  let width = 0;
  let top = 0;
  for (const group of connectedGroups(boxes, arrows)) {
    const members = new Set(group);
    const size = layOutGroup(
      group,
      arrows.filter((arrow) => members.has(arrow.from)),
      top,
      columnGap,
    );
    width = Math.max(width, size.width);
    top = size.bottom + ROW_GAP;
  }
  return { width, height: Math.max(top - ROW_GAP, 0) };
}

// The largest first.
function connectedGroups(boxes, arrows) {
  const neighbours = new Map(boxes.map((box) => [box, []]));
  for (const { from, to } of arrows) {
    neighbours.get(from).push(to);
    neighbours.get(to).push(from);
  }
  const left = new Set(boxes);
  const groups = [];
  for (const first of left) {
    const group = new Set([first]);
    for (const box of group) {
      left.delete(box);
      for (const next of neighbours.get(box)) group.add(next);
    }
    groups.push(boxes.filter((box) => group.has(box)));
  }
  return groups.sort((a, b) => b.length - a.length);
}

function layOutGroup(boxes, arrows, top, columnGap) {
  const ranks = rank(boxes, arrows);
  const columns = [];
  const newSlot = (column, box) => {
    const slot = { box, column, before: [], after: [], y: 0, above: box?.anchor ?? 0 };
    slot.below = box ? box.height - box.anchor : 0;
    (columns[column] ??= []).push(slot);
    return slot;
  };
  const slots = new Map(boxes.map((box) => [box, newSlot(ranks.get(box), box)]));
  const ways = new Map();
  for (const arrow of arrows.filter(({ from, to }) => ranks.get(from) < ranks.get(to))) {
    const [start, end] = [slots.get(arrow.from), slots.get(arrow.to)];
    // Arrows of one kind into one box share their lanes.
    const lanes = ((end.lanes ??= {})[arrow.kind] ??= []);
    const way = [start];
    for (let column = start.column + 1; column < end.column; column++) way.push((lanes[column] ??= newSlot(column)));
    way.push(end);
    way.slice(1).forEach((slot, position) => {
      const previous = way[position];
      if (previous.after.includes(slot)) return;
      previous.after.push(slot);
      slot.before.push(previous);
      slot.lean ??= arrow.port ?? 0;
    });
    ways.set(arrow, way);
  }
  untangle(columns);
  straighten(columns);

  const circles = ways.size < arrows.length ? CIRCLE_ROOM : 0;
  const all = columns.flat();
  const shift = top + circles - all.reduce((least, slot) => Math.min(least, slot.y - slot.above), Infinity);
  let x = circles;
  for (const column of columns) {
    const right = x + Math.max(0, ...column.map((slot) => slot.box?.width ?? 0));
    for (const slot of column) {
      Object.assign(slot, { left: x, right, y: Math.round(slot.y + shift) });
      if (slot.box) Object.assign(slot.box, { x, y: slot.y - slot.above });
    }
    x = right + columnGap;
  }
  for (const arrow of arrows) arrow.points = route(arrow, ways.get(arrow), slots, top);
  const bottom = all.reduce((most, slot) => Math.max(most, slot.y + slot.below), 0);
  return { width: x - columnGap + circles, bottom };
}

// Each box's column. An arrow that closes a circle is left out.
function rank(boxes, arrows) {
  const next = new Map(boxes.map((box) => [box, []]));
  for (const { from, to } of arrows) next.get(from).push(to);
  const entered = new Set(arrows.map((arrow) => arrow.to));
  const roots = boxes.filter((box) => !entered.has(box));
  const seen = new Set();
  const order = [];
  const visit = (box) => {
    if (seen.has(box)) return;
    seen.add(box);
    next.get(box).forEach(visit);
    order.push(box);
  };
  [...roots, ...boxes].forEach(visit);
  const ranks = new Map(boxes.map((box) => [box, 0]));
  const done = new Set();
  for (const box of order.reverse()) {
    done.add(box);
    for (const to of next.get(box)) if (!done.has(to)) ranks.set(to, Math.max(ranks.get(to), ranks.get(box) + 1));
  }
  // A box that nothing leads to stands right before the first that needs it.
  for (const box of roots.filter((root) => next.get(root).length)) {
    ranks.set(box, Math.min(...next.get(box).map((to) => ranks.get(to))) - 1);
  }
  return ranks;
}

// Calls `visit` for each column with the side to look at, to the right and back again, ending to the right.
function sweep(columns, visit) {
  for (let pass = 0; pass <= SWEEPS; pass++) {
    for (const column of pass % 2 ? columns.toReversed() : columns) visit(column, pass % 2 ? "after" : "before");
  }
}

// Sorts each column by where its neighbours are, for few crossings. Among equals, a failure path goes below.
function untangle(columns) {
  const renumber = (column) => column.forEach((slot, row) => (slot.row = (row + 0.5) / column.length));
  columns.forEach(renumber);
  sweep(columns, (column, side) => {
    for (const slot of column) {
      slot.pull = slot[side].length ? slot[side].reduce((sum, one) => sum + one.row, 0) / slot[side].length : slot.row;
    }
    renumber(column.sort((a, b) => a.pull - b.pull || (a.lean ?? 0) - (b.lean ?? 0)));
  });
}

// Moves each slot as near to the level of its neighbours as the others in its column allow. Slots that push against
// each other form a run, in which the one on the longest path has its way, so the main line of work stays straight.
function straighten(columns) {
  for (const slot of columns.flat()) slot.behind = Math.max(0, ...slot.before.map((one) => one.behind + 1));
  for (const slot of columns.flat().reverse()) {
    slot.ahead = Math.max(0, ...slot.after.map((one) => one.ahead + 1));
    slot.weight = slot.behind + slot.ahead + (slot.box ? 0.5 : 0);
  }
  const leader = (slots) => {
    const most = Math.max(...slots.map((slot) => slot.weight));
    const equals = slots.filter((slot) => slot.weight === most).sort((a, b) => a.row - b.row);
    return equals[(equals.length - 1) >> 1];
  };
  sweep(columns, (column, side) => {
    const runs = [];
    column.forEach((slot, row) => {
      const upper = column[row - 1];
      const gap = upper?.box && slot.box ? ROW_GAP : LANE_GAP;
      slot.offset = upper ? upper.offset + upper.below + gap + slot.above : 0;
      const guide = leader(slot[side]) ?? leader([...slot.before, ...slot.after]) ?? slot;
      slot.wish = guide.y - slot.offset;
      let run = { slots: [slot], level: slot.wish };
      while (runs.length && runs.at(-1).level > run.level) {
        const slots = [...runs.pop().slots, ...run.slots];
        run = { slots, level: leader(slots).wish };
      }
      runs.push(run);
    });
    for (const run of runs) for (const slot of run.slots) slot.y = run.level + slot.offset;
  });
}

function route({ from, to, port = 0 }, way, slots, top) {
  const [start, end] = [slots.get(from), slots.get(to)];
  const leaving = [from.x + from.width, Math.max(start.right, from.x + from.width + PORT_SIZE)].map((x) => [
    x,
    start.y + port,
  ]);
  if (way) {
    const lanes = way.slice(1, -1).flatMap((lane) => [
      [lane.left, lane.y],
      [lane.right, lane.y],
    ]);
    return [...leaving, ...lanes, [end.left, end.y]];
  }
  // An arrow that closes a circle goes back over the top.
  const [out, back] = [start.right + CIRCLE_ROOM, end.left - CIRCLE_ROOM];
  return [...leaving, [out, start.y + port], [out, top], [back, top], [back, end.y], [end.left, end.y]];
}
