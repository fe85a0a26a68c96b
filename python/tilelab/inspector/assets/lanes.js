// One lane per pipe of the chosen core, for a window of ops around the current one.

const PIPE_ORDER = ["S", "MTE2", "MTE1", "M", "V", "FIX", "MTE3"];
const OTHER_CORES = "other cores";
const LANE = { left: 84, column: 78, height: 30, boxWidth: 60, boxHeight: 20, letters: 9 };

function lanesOf(launch, ops) {
  const pipes = new Set(ops.map((op) => op.pipe));
  const lanes = PIPE_ORDER.filter((pipe) => pipes.has(pipe));
  if (ops.some((op) => partnersElsewhere(launch, op).length)) lanes.push(OTHER_CORES);
  return lanes.length ? lanes : ["S"];
}

function partnersElsewhere(launch, op) {
  const partners = [...op.waits_for.map(([index]) => launch.ops[index]), ...op.waiters];
  return partners.filter((other) => other.core !== op.core);
}

// Where each op is drawn. Its first partner on another core stands in the last lane.
function layOutLanes(launch, ops, lanes) {
  const spots = new Map();
  const centre = (lane) => (lanes.indexOf(lane) + 0.5) * LANE.height + 3;
  ops.forEach((op, column) => {
    const x = LANE.left + (column + 0.5) * LANE.column;
    const spansAll = !lanes.includes(op.pipe);
    const extra = spansAll ? (lanes.filter((lane) => lane !== OTHER_CORES).length - 1) * LANE.height : 0;
    spots.set(op, { x, y: centre(spansAll ? lanes[0] : op.pipe) + extra / 2, height: LANE.boxHeight + extra });
    const partner = partnersElsewhere(launch, op).find((other) => !spots.has(other));
    if (partner) spots.set(partner, { x, y: centre(OTHER_CORES), height: LANE.boxHeight });
  });
  // An op outside the window lies past the edge on its side.
  const outside = (op, width) => ({
    x: op.index < ops[0].index ? LANE.left - LANE.boxWidth / 2 : width + LANE.boxWidth,
    y: centre(lanes.includes(op.pipe) ? op.pipe : lanes[0]),
  });
  return { spots, centre, outside };
}

function laneBox(state, op, { x, y, height }) {
  const name = op.name.split(".").pop();
  const label = name.length > LANE.letters ? `${name.slice(0, LANE.letters - 1)}…` : name;
  const kind = classes({ step: true, [op.kind]: true, current: op === state.op, side: isSide(state, op) });
  const box = svg(
    "g",
    { class: kind, click: () => show({ op }) },
    svg("rect", { x: x - LANE.boxWidth / 2, y: y - height / 2, width: LANE.boxWidth, height, rx: 4 }),
    svg("text", { x, y: y + 4 }, label),
  );
  const lines = placesOf(state.launch, op).slice(0, 1).map((place) => `${place.line}: ${place.text.trim()}`);
  return withTooltip(box, () => [`${op.name} on ${op.pipe} of ${op.core}`, ...lines].join("\n"));
}

function edgePath(from, to) {
  if (from.x >= to.x) {
    const half = (Math.sign(to.y - from.y) * LANE.boxHeight) / 2;
    return `M${from.x} ${from.y + half} L${to.x} ${to.y - half}`;
  }
  const [start, end] = [from.x + LANE.boxWidth / 2, to.x - LANE.boxWidth / 2];
  const gap = LANE.column - LANE.boxWidth;
  if (end - start <= gap) return `M${start} ${from.y} h4 V${to.y} H${end}`;
  // A long edge runs between two lanes, where no op hides it.
  const between = to.y + (from.y > to.y ? LANE.height : -LANE.height) / 2;
  return `M${start} ${from.y} h4 V${between} H${end - gap + 4} V${to.y} H${end}`;
}

function laneEdges(state, shown, spots, outside) {
  const { launch, op: current } = state;
  const spotOf = (op) => spots.get(op) ?? (op.core === current.core ? outside(op) : null);
  const pairs = shown.flatMap((op) => [
    ...[...new Set(op.waits_for.map(([index]) => launch.ops[index]))].map((earlier) => [earlier, op]),
    ...op.waiters.filter((later) => !shown.includes(later)).map((later) => [op, later]),
  ]);
  return pairs.filter((pair) => pair.every(spotOf)).map((pair) => {
    const kind = classes({ edge: true, current: pair.includes(current) });
    return svg("path", { class: kind, d: edgePath(...pair.map(spotOf)) });
  });
}

function drawLanes(state) {
  const { launch, op } = state;
  if (!op) {
    fill("lanes", emptyNote("No op to show."));
    return;
  }
  const [ops, width] = [launch.cores.get(op.core), byId("lanes").clientWidth];
  const columns = Math.max(1, Math.floor((width - LANE.left) / LANE.column));
  const first = Math.max(0, Math.min(op.step - (columns >> 1), ops.length - columns));
  const [shown, lanes] = [ops.slice(first, first + columns), lanesOf(launch, ops)];
  const { spots, centre, outside } = layOutLanes(launch, shown, lanes);
  const arrow = { id: "arrow", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const drawing = svg(
    "svg",
    { width: "100%", height: lanes.length * LANE.height + 6 },
    svg("marker", { ...arrow, markerUnits: "userSpaceOnUse" }, svg("path", { d: "M0 0L6 3L0 6z" })),
    lanes.map((lane) => svg("line", { x1: LANE.left, x2: width, y1: centre(lane), y2: centre(lane) })),
    lanes.map((lane) => svg("text", { class: "pipe", x: 10, y: centre(lane) + 4 }, lane)),
    laneEdges(state, shown, spots, (each) => outside(each, width)),
    [...spots].map(([each, spot]) => laneBox(state, each, spot)),
  );
  fill("lanes", drawing);
}
