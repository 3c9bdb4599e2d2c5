// The pictures. Nothing here searches or bounds: it draws what the search reported.

const FILLS = { undrawn: "#f7efd9", dropped: "#e4e4e4", aside: "#a05fb4" };
const MOST_NAMED = 30; // points of a set whose names are written beside them
const colour = (k, alpha = 1) => `hsl(${(215 + 137.5 * k) % 360} 70% 38% / ${alpha})`;
const shownSides = () => [+byId("across").value, +byId("down").value];
const plots = {}; // the latest of each, by the id of its canvas

function drawSpace(frame) {
  const [across, down] = shownSides(), current = boxes.get(frame.box), isResult = frame.kind === "Result";
  const place = frame.place && inUnits(frame.place), middle = isResult && place ? place : middleOf(current.ends);
  const about = (side) => [-1, 1].map((sign) => middle[side] + sign * halfOf(current.ends)[side]);
  const limits = (side) => (byId("zoom").checked ? extent(about(side), 2) : extent(boxes.get(1).ends[side], 0.02));
  const plot = (plots.space = new Plot("space", limits(across), limits(down), { xLabel: story.axes[across].label, yLabel: story.axes[down].label }));
  const draw = (ends, style, least = 2) => plot.box(ends[across], ends[down], style, { least });
  const share = (box) => Math.min(Math.max(box.bound / frame.upperBound, 0), 1) ** 2 || 0;
  const fill = (box) => FILLS[standing(box, frame)] ?? `hsl(211 68% ${90 - 24 * share(box)}%)`;

  // Boxes that differ only in other parameters overlap here, so the highest bound is painted last, and then this box.
  const layers = { undrawn: [], dropped: [], queued: [], aside: [] };
  for (const box of byBound) layers[standing(box, frame)]?.push(box);
  const leaves = Object.values(layers).flat();
  for (const box of isResult ? leaves : [...leaves, current]) draw(box.ends, { fill: fill(box), stroke: GREY, width: 0.5 });
  if (frame.kind === "Split") draw(halvesOf(current)[0], { stroke: INK, dash: [5, 4] });
  if (!isResult) draw(current.ends, { stroke: ORANGE, width: 3 }, 6);
  const isFlat = freeSides.every((side) => side === across || side === down);
  const named = isFlat ? leaves.filter((box) => nameBox(plot, box.ends[across], box.ends[down], box)) : [];
  if (isFlat && !isResult && frame.boxes % 2 === 0) {
    const other = halvesOf(boxes.get(current.parent))[1];
    writeInBox(plot, other[across], other[down], [[`box ${whole(current.number + 1)}`, "comes next"], ["next"]]);
  }
  if (!isResult && !named.includes(current)) {
    const [x, top] = [plot.x(current.ends[across][0]), plot.y(current.ends[down][0])];
    const y = top - 11 > plot.frame.top + 8 ? top - 11 : plot.y(current.ends[down][1]) + 11;
    plot.write(`box ${whole(current.number)}, bound ${score(current.bound)}`, x + 3, y, { ink: "white", background: ORANGE });
  }
  if (place) plot.star([place[across], place[down]]);
}

// Write a box's number and bound in it, as fully as there is room. Say whether both fitted.
function nameBox(plot, xs, ys, box) {
  const [number, bound] = [whole(box.number), score(box.bound)];
  const choices = [[`box ${number}`, `bound ${bound}`], [`box ${number}`, `≤ ${bound}`], [number, `≤${bound}`], [number]];
  return writeInBox(plot, xs, ys, choices)?.length === 2;
}

// Write the first of some lists of lines that fits in a box's top left corner, and give it.
function writeInBox(plot, xs, ys, choices) {
  const [left, top] = [Math.max(plot.x(xs[0]), plot.frame.left), Math.max(plot.y(ys[0]), plot.frame.top)];
  const [width, height] = [plot.x(xs[1]) - left, plot.y(ys[1]) - top];
  const lines = choices.find((lines) => 13 * lines.length <= height && lines.every((line) => plot.widthOf(line, 10) + 4 <= width));
  lines?.forEach((line, k) => plot.write(line, left + 3, top + 10 + 12 * k, { size: 10 }));
  return lines;
}

// Set up a map of one set of points, over its image if it has one.
function drawMap(id, backdrop) {
  const points = Object.entries(story[id].xy);
  const along = (axis) => extent(points.map(([, point]) => point[axis]), 0.08, story.reach);
  const plot = (plots[id] = new Plot(id, ...(page.example?.limits[id] ?? [along(0), along(1)]), { isMap: true }));
  if (backdrop?.image.complete) plot.backdrop(backdrop);
  if (!backdrop || byId("dots").checked) for (const [, point] of points) plot.dot(point, points.length > 200 ? 1.2 : 3.5, { fill: GREY });
  if (points.length > MOST_NAMED) return plot;
  for (const [row, [x, y]] of points) plot.write(pointName(id, row), plot.x(x) + 6, plot.y(y) - 7, { size: 13 });
  return plot;
}

function drawReference(chosen) {
  const plot = drawMap("reference", page.backdrops[0]);
  story.shown.forEach((row, k) => plot.dot(story.reference.xy[row], k === chosen ? 8 : 5, { fill: colour(k), stroke: "white" }));
}

function drawScene(frame, chosen) {
  const plot = drawMap("scene", page.backdrops[1]), view = rowsOf(frame);
  const drawn = [...story.shown.keys()].filter((k) => chosen === null || k === chosen), tint = Math.min(0.18, 0.5 / drawn.length);
  const half = showsMatch(frame) ? [0, 0] : halfOf(boxes.get(frame.box).ends);
  for (const k of drawn) {
    const [x, y, radius] = view.regions[k], strength = view.lengths[k] ? 1 : 0.45;
    const [xs, ys] = [[x - half[0], x + half[0]], [y - half[1], y + half[1]]];
    plot.box(xs, ys, { fill: colour(k, strength * tint), stroke: colour(k, 0.35 * strength) }, { radius });
    plot.box(xs, ys, { stroke: colour(k, strength), dash: [4, 3] }, { radius: radius + story.reach * (story.factors?.[k] ?? 1) });
  }
  for (const k of drawn) for (const row of view.partners[k]) plot.dot(story.scene.xy[row], 5, { fill: colour(k), stroke: "white" });
  for (const k of drawn) plot.cross(view.regions[k], colour(k));
}

// What the scene and the table show for each reference point: its region and matchlist, or at the end its match.
const rowsOf = (frame) => (showsMatch(frame) ? story.result.view : story.views[frame.box]);

function drawChart(frame) {
  const { history, result } = story, top = history[0][1] || 1;
  const plot = new Plot("chart", [0, result.boxes * 1.03], [1.08 * top, -0.05 * top], { xLabel: "boxes bounded" });
  for (const [column, ink, now] of [[1, BLUE, frame.upperBound], [2, ORANGE, frame.best]]) {
    const stairs = (rows, end) => rows.flatMap((row, k) => [[row[0], row[column]], [rows[k + 1]?.[0] ?? end, row[column]]]);
    plot.line(stairs(history, result.boxes), { stroke: ink + "30", width: 2 });
    plot.line([...stairs(history.filter((row) => row[0] < frame.boxes), frame.boxes), [frame.boxes, now]], { stroke: ink, width: 2 });
    plot.dot([frame.boxes, now], 4, { fill: ink });
  }
}

function drawOverlay() {
  const { image, dots } = page.overlay, canvas = byId("overlay"), pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [image.width, image.height];
  pen.drawImage(image, 0, 0);
  pen.fillStyle = "#ff3030";
  if (byId("dots").checked) for (const [x, y] of dots) pen.fillRect(x - 2, y - 2, 5, 5);
}
