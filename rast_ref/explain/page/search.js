// RAST in JavaScript: the textbook search over translation, rotation and scale, with the bounded-error score.
// The explain page runs it when a student edits the example. Under Node it is also a port:
//
//     rast-ref check-port -- node rast_ref/explain/page/search.js
//
// A problem and an answer have the fields that the specification gives them.
"use strict";

const PARAMETERS = ["tx", "ty", "angle", "scale"];
const MOST_SET_ASIDE = 200000; // an exact tie makes tiny boxes without end

const middleOf = (ends) => ends.map(([low, high]) => (low + high) / 2);
const halfOf = (ends) => ends.map(([low, high]) => (high - low) / 2);
const lengthOf = (x, y) => Math.sqrt(x * x + y * y); // exact for (3, 4) and its like, which Math.hypot is not

// Give the function that maps a point by x' = scale R(angle) x + (tx, ty).
function transformation([tx, ty, angle, scale]) {
  const a = scale * Math.cos(angle), b = scale * Math.sin(angle);
  return ([x, y]) => [a * x - b * y + tx, b * x + a * y + ty];
}

// Give the function that says where a box can put a point: in the box's rectangle of translations, centred on (x, y)
// and widened by a radius. Changing the angle by a and the scale by s moves p by at most |p| (scale |a| + |s|).
function regionsOf(ends) {
  const centre = middleOf(ends), move = transformation(centre), [, , a, s] = halfOf(ends);
  return (point) => [...move(point), lengthOf(...point) * (centre[3] * a + s)];
}

// The pairs [i, j] that may match, in the order of i.
function candidatePairs({ reference, scene }) {
  const mayMatch = (i, j) => !reference.labels || !scene.labels || reference.labels[i] === scene.labels[j];
  return reference.xy.flatMap((_, i) => scene.xy.flatMap((_, j) => (mayMatch(i, j) ? [[i, j]] : [])));
}

// A reference point counts once, however many partners it has.
const countPoints = (pairs) => pairs.filter(([i], k) => k === 0 || i !== pairs[k - 1][0]).length;

// The pairs that one transformation brings within the tolerance.
function matchedPairs({ reference, scene, tolerance }, parameters, pairs) {
  const move = transformation(parameters);
  return pairs.filter(([i, j]) => {
    const [x, y] = move(reference.xy[i]);
    return lengthOf(x - scene.xy[j][0], y - scene.xy[j][1]) <= tolerance;
  });
}

// Bound a box. Its matchlist keeps those of its parent's pairs whose scene point is within the tolerance of the
// reference point's region. No transformation in the box matches any other pair, so none scores more than the bound.
function boundedBox({ reference, scene, tolerance }, ends, parentPairs) {
  const regionOf = regionsOf(ends), centre = middleOf(ends), half = halfOf(ends);
  const shift = Math.max(...ends[0].map(Math.abs), ...ends[1].map(Math.abs));
  const matchlist = parentPairs.filter(([i, j]) => {
    const [x, y, radius] = regionOf(reference.xy[i]), [u, v] = scene.xy[j];
    const rounding = 8 * Number.EPSILON * (Math.abs(x) + Math.abs(y) + shift + radius + tolerance);
    const toRectangle = lengthOf(Math.max(Math.abs(u - x) - half[0], 0), Math.max(Math.abs(v - y) - half[1], 0));
    return toRectangle - radius - rounding <= tolerance;
  });
  // How far crossing each side moves a listed point. This makes radians and pixels comparable.
  const furthest = matchlist.reduce((most, [i]) => Math.max(most, lengthOf(...reference.xy[i])), 0);
  const moves = [1, 1, furthest * centre[3], furthest].map((factor, side) => 2 * half[side] * factor);
  const size = Math.max(...moves);
  return { ends, matchlist, bound: countPoints(matchlist), size, widest: moves.indexOf(size) };
}

function halvesOf({ ends, widest }) {
  const [low, high] = ends[widest], middle = (low + high) / 2;
  return [[low, middle], [middle, high]].map((half) => ends.map((range, side) => (side === widest ? half : range)));
}

const cornersOf = (ends) => ends.reduce((corners, range) => corners.flatMap((c) => range.map((end) => [...c, end])), [[]]);

// The queue serves the highest bound first, then the smallest box, then the oldest. It is a binary heap.
const queueOrder = (a, b) => b.bound - a.bound || a.size - b.size || a.number - b.number;

function push(heap, box) {
  let at = heap.length;
  for (; at > 0 && queueOrder(box, heap[(at - 1) >> 1]) < 0; at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
  heap[at] = box;
}

function pop(heap) {
  const top = heap[0], last = heap.pop();
  let at = 0;
  for (let child; (child = 2 * at + 1) < heap.length; at = child) {
    if (child + 1 < heap.length && queueOrder(heap[child + 1], heap[child]) < 0) child++;
    if (queueOrder(last, heap[child]) < 0) break;
    heap[at] = heap[child];
  }
  if (heap.length) heap[at] = last;
  return top;
}

// Find the transformation with the highest score. `trace(kind, box, state)` hears the events of rast_ref.search.trace.
function search(problem, trace = () => {}) {
  const { min_score: minScore, accuracy, max_boxes: maxBoxes = Infinity } = problem;
  const queue = [];
  let best = { score: -Infinity }, boxes = 0, setAside = 0, undecided = 0; // the highest bound of a box left unsearched

  const tell = (kind, box) => trace(kind, box, { best, boxes, queue, undecided });
  const isPromising = (bound) => bound > best.score && bound >= minScore;
  function attempt(parameters, pairs) {
    const score = countPoints(matchedPairs(problem, parameters, pairs));
    if (score > best.score) best = { score, parameters };
    return score;
  }
  function examine(ends, parentPairs) {
    const box = boundedBox(problem, ends, parentPairs);
    return Object.assign(box, { number: ++boxes, centreScore: attempt(middleOf(ends), box.matchlist) });
  }

  // 1 and 2. Start with a box that holds every transformation, in a queue ordered by bound.
  push(queue, examine(PARAMETERS.map((name) => problem.ranges[name]), candidatePairs(problem)));
  tell("Started", queue[0]);
  while (queue.length) {
    // 3. Take the box with the highest bound. If it cannot beat the best score, none can.
    const box = pop(queue);
    tell("Taken", box);
    if (!isPromising(box.bound) || boxes >= maxBoxes || setAside >= MOST_SET_ASIDE) {
      undecided = Math.max(undecided, box.bound);
      tell(isPromising(box.bound) ? "Stopped" : "Finished", box);
      break;
    }
    // 4. A tiny box need not attain its bound, so the bound is kept. Ties lie at round numbers, as its corners do.
    if (box.size <= accuracy) {
      for (const corner of cornersOf(box.ends)) attempt(corner, box.matchlist);
      undecided = Math.max(undecided, box.bound);
      setAside++;
      tell("SetAside", box);
      continue;
    }
    // 5. Split it across the side that moves the points furthest, and queue the halves that might beat the best score.
    tell("Split", box);
    for (const ends of halvesOf(box)) {
      const half = examine(ends, box.matchlist);
      if (isPromising(half.bound)) push(queue, half);
      else undecided = Math.max(undecided, half.bound);
      tell(isPromising(half.bound) ? "Queued" : "Dropped", half);
    }
  }

  const isFound = best.score >= minScore;
  return {
    status: isPromising(undecided) ? (boxes >= maxBoxes ? "stopped" : "unresolved") : isFound ? "optimal" : "no_match",
    score: isFound ? best.score : 0,
    upper_bound: Math.max(undecided, best.score),
    parameters: isFound ? Object.fromEntries(PARAMETERS.map((name, side) => [name, best.parameters[side]])) : null,
  };
}

// The port: one JSON problem a line in, and one JSON answer a line out.
if (typeof require === "function" && require.main === module) {
  const supports = ["match", "bound", "rst", "bounded", "labels", "max_boxes"];
  const tasks = {
    hello: () => ({ name: "example port in JavaScript", precision: "float64", supports }),
    match: (problem) => search(problem),
    bound: (problem) => {
      const ends = PARAMETERS.map((name) => problem.ranges[name]);
      return { upper_bound: boundedBox(problem, ends, candidatePairs(problem)).bound };
    },
  };
  require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const problem = JSON.parse(line);
    const answer = tasks[problem.task]?.(problem) ?? { error: `the task ${problem.task} is not supported` };
    console.log(JSON.stringify({ version: 1, id: problem.id, ...answer }));
  });
}
