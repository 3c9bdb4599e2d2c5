// The student's own version of a small example: edit it, search it with search.js, and tell the story of that search.

const MOST_POINTS = 12, MOST_BOXES = 2000; // of each set, and of a search: few enough to run while a point is dragged
const HEAD = 7, TURN = Math.PI / 6, GRIP = 18; // boxes listed from the queue; radians; pixels
let edited = null; // the problem, once it differs from the example

const currentProblem = () => edited ?? page.example.problem;

// Search a problem, and give what story.py gives for a recording.
function storyOf(problem) {
  const { reference, scene } = problem, shown = [...reference.xy.keys()], pairs = candidatePairs(problem);
  const made = { frames: [], views: {}, boxes: [], history: [] };
  let round = 0, parent = 0, ceiling = 0;

  function viewOf(ends, matchlist) {
    const partners = shown.map((row) => matchlist.filter(([i]) => i === row).map(([, j]) => j));
    const matched = matchedPairs(problem, middleOf(ends), matchlist), hits = shown.map((row) => matched.some(([i]) => i === row));
    return { partners, hits, lengths: partners.map((each) => each.length), regions: reference.xy.map(regionsOf(ends)) };
  }
  const answer = search({ ...problem, accuracy: problem.tolerance / 2000, max_boxes: MOST_BOXES }, (kind, box, state) => {
    const { number, bound, size, centreScore } = box, { best, queue } = state, last = made.frames.at(-1);
    if (kind === "Taken") [parent, made.boxes[number - 1][5]] = [number, ++round];
    else if (kind === "Split" || kind === "SetAside") made.boxes[number - 1][4] = kind;
    else if (!made.views[number]) {
      made.boxes.push([number, parent, box.widest, bound, kind === "Dropped" ? kind : "Queued", 0]);
      made.views[number] = { ...viewOf(box.ends, box.matchlist), size, centreScore, alive: bound };
    }
    // Until both halves are bounded, their parent's bound stands for them.
    if (kind === "SetAside" || (state.boxes % 2 && state.boxes > (last?.boxes ?? 0))) ceiling = queue[0]?.bound ?? 0;
    const upperBound = Math.max(ceiling, state.undecided, best.score);
    made.frames.push({
      kind, round, box: number, boxes: state.boxes, best: best.score, place: best.score > 0 ? best.parameters : null,
      improved: best.score > (last?.best ?? 0), upperBound, waiting: queue.length,
      head: queue.slice(0, 2 ** HEAD).sort(queueOrder).slice(0, HEAD).map((each) => each.number),
    });
    if (upperBound !== last?.upperBound || best.score !== last.best) made.history.push([state.boxes, upperBound, best.score]);
  });

  const place = answer.parameters && Object.values(answer.parameters);
  const view = place && viewOf(place.map((value) => [value, value]), matchedPairs(problem, place, pairs));
  const described = ({ xy, labels }) => ({ count: xy.length, xy: { ...xy }, labels: { ...labels } });
  return {
    ...page.story, ...made, shown, reach: problem.tolerance, ends: PARAMETERS.map((name) => problem.ranges[name]),
    reference: described(reference), scene: described(scene), rounds: { shown: round, all: round },
    result: { status: answer.status, score: answer.score, upperBound: answer.upper_bound, boxes: made.boxes.length, place, view },
  };
}

// Change a copy of the problem, search it, and show the answer.
function edit(change) {
  const problem = structuredClone(currentProblem());
  change(problem);
  showProblem(problem);
  go(Infinity);
}

function showProblem(problem) {
  edited = problem;
  begin(edited ? storyOf(edited) : page.story);
  const { tolerance, ranges } = currentProblem();
  byId("tolerance").value = byId("tolerance-value").value = tolerance;
  byId("turn").checked = ranges.angle[1] > 0;
  say("refusal", "");
}

// Let the pointer drag, add and remove the points of one set. They keep to whole numbers, for sums by hand.
function makeEditable(set) {
  const canvas = byId(set);
  let held = -1;
  const pixelOf = ({ clientX, clientY }) => [clientX - canvas.getBoundingClientRect().left, clientY - canvas.getBoundingClientRect().top];
  const placeOf = (event) => plots[set].pointAt(...pixelOf(event)).map((value, axis) => {
    const [low, high] = page.example.limits[set][axis];
    return Math.min(Math.max(Math.round(value), low + 1), high - 1);
  });
  function rowAt(event) {
    const [x, y] = pixelOf(event), away = currentProblem()[set].xy.map(([u, v]) => lengthOf(plots[set].x(u) - x, plots[set].y(v) - y));
    return away.indexOf(Math.min(...away, GRIP));
  }

  canvas.onpointerdown = (event) => {
    held = byId("move").checked ? rowAt(event) : -1;
    if (held >= 0) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    canvas.style.cursor = byId("add").checked ? "crosshair" : held < 0 && rowAt(event) < 0 ? "" : byId("move").checked ? "grab" : "pointer";
    if (held >= 0 && String(placeOf(event)) !== String(currentProblem()[set].xy[held])) edit((problem) => (problem[set].xy[held] = placeOf(event)));
  };
  canvas.onlostpointercapture = () => (held = -1);
  canvas.addEventListener("touchstart", (event) => held >= 0 && event.preventDefault(), { passive: false }); // else a finger scrolls
  canvas.onclick = (event) => {
    const row = rowAt(event), count = currentProblem()[set].xy.length;
    if (byId("add").checked) {
      if (count >= MOST_POINTS) return say("refusal", `The ${set} can have at most ${MOST_POINTS} points here.`);
      edit(({ [set]: points }) => (points.xy.push(placeOf(event)), points.labels.push(byId("label").value)));
    } else if (byId("remove").checked && row >= 0) {
      if (count === 1) return say("refusal", `The ${set} needs at least one point.`);
      edit(({ [set]: points }) => (points.xy.splice(row, 1), points.labels.splice(row, 1)));
    }
  };
}

function offerExperiment() {
  byId("experiment").hidden = false;
  byId("label").append(...page.example.letters.map((letter) => new Option(letter)));
  byId("label").onchange = () => (byId("add").checked = true);
  byId("tolerance").oninput = (event) => edit((problem) => (problem.tolerance = +event.target.value));
  byId("turn").onchange = (event) => edit((problem) => (problem.ranges.angle = event.target.checked ? [-TURN, TURN] : [0, 0]));
  byId("reset").onclick = () => (showProblem(null), go(0));
  ["reference", "scene"].forEach(makeEditable);
}
