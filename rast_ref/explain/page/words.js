// The text and the tables. Names and labels reach the page only as text nodes.

const STEPS = { Started: 1, FirstQueued: 2, Taken: 3, Finished: 4, Stopped: 4, SetAside: 4, Split: 4, Queued: 5, Dropped: 5 };
const say = (id, text) => (byId(id).textContent = text);
const counted = (count, noun, plural = noun + "s") => `${whole(count)} ${count === 1 ? noun : plural}`;
const listed = (words) => new Intl.ListFormat("en-GB").format(words);
const coordinates = (xy) => `(${xy.map((value) => near(value, 10 * story.reach)).join(",\u00a0")})`;
const pointName = (set, row) => story[set].labels[row] ?? set[0] + row;
const onlyShifts = () => freeSides.every((side) => side < 2);
const noun = () => (onlyShifts() ? "shift" : "transformation");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const valueText = (value, side, width) => near(value, width) + (story.axes[side].unit === 1 ? "" : "°");
function sideText({ ends }, side) {
  const [low, high] = ends[side];
  return `${story.axes[side].name} ${valueText(low, side, high - low)} to ${valueText(high, side, high - low)}`;
}
const rangesText = (box) => freeSides.map((side) => sideText(box, side)).join(", ");
function placeText(place) {
  const parts = freeSides.map((side) => `${story.axes[side].name} ${valueText(place[side], side, Math.abs(place[side]) / 100 || 1)}`);
  return `(${parts.join(", ")})`;
}

// Name a half as the picture shows it: values grow to the right and downwards.
function halfText(box) {
  const side = boxes.get(box.parent).widest, isHigh = box.number % 2;
  const position = [["left", "right"], ["top", "bottom"]][shownSides().indexOf(side)]?.[isHigh];
  const half = position ? `the ${position} half of box ${whole(box.parent)}` : `one half of box ${whole(box.parent)}`;
  return `Box ${whole(box.number)} is ${half} (${sideText(box, side)}).`;
}

function boundText(box) {
  const { alive, lengths } = story.views[box.number], { count } = story.reference, bound = `Its bound is ${score(box.bound)}`;
  const names = story.shown.filter((_, k) => lengths[k]).map((row) => pointName("reference", row));
  const some = alive === 0 ? "no reference point" : count <= 6 ? listed(names) : counted(alive, "reference point");
  const reach = `${alive > 0 && alive < count ? "only " : ""}${some} can ${alive > 1 ? "each " : ""}reach a partner`;
  if (alive === 0 || (story.isCounting && alive === box.bound)) return `${bound}, because ${reach}.`;
  return `${bound}: ${reach}, ${story.isCounting ? "but each scene point counts only once" : "and each adds the most that it could score"}.`;
}

function centreText(frame) {
  const { centreScore } = story.views[frame.box], scores = `Its centre scores ${score(centreScore)}`;
  if (!frame.improved) return `${scores}.`;
  if (score(centreScore) !== score(frame.best)) return `${scores}, and a ${noun()} nearby scores ${score(frame.best)}, the best so far (★).`;
  return `Its centre ${placeText(inUnits(frame.place))} scores ${score(frame.best)}, the best so far (★).`;
}

// Why a bound leaves nothing to look for.
function hopelessText(bound, frame) {
  if (frame.best < story.minScore && bound > frame.best) return `cannot reach ${score(story.minScore)}, the least score asked for`;
  if (bound > frame.best * (1 + 1e-9)) return `cannot beat the best score, ${score(frame.best)}, by more than the gap that is allowed`;
  return `cannot beat the best score, ${score(frame.best)}`;
}
const hopeText = (frame) =>
  frame.best > 0 && frame.best < story.minScore ? `reach ${score(story.minScore)}, the least score asked for` : `beat the best score, ${score(frame.best)}`;

function splitText(box, frame) {
  const { size } = story.views[box.number], name = story.axes[box.widest].name;
  const doubt = story.isCounting ? `But the bound may be too high, since each point may need a different ${noun()} to reach its partner. ` : "";
  const [width, height] = halfOf(box.ends);
  const side = onlyShifts() ? (width === height ? "" : ", the longer one") : `, which moves the points furthest (by up to ${score(+size.toPrecision(3))})`;
  return `Go on: with its bound of ${score(box.bound)}, box ${whole(box.number)} could still ${hopeText(frame)}. ${doubt}` +
    `Smaller boxes have tighter bounds, so it is split by halving its range of ${name}${side}.`;
}

function droppedText(box, frame) {
  const fate = frame.improved && frame.best >= story.minScore
    ? `That is all that the bound allows, so ★ is kept and the rest of the box is dropped.`
    : `The box ${hopelessText(box.bound, frame)}, so it is dropped.`;
  return `${halfText(box)} ${boundText(box)} ${frame.improved ? centreText(frame) + " " : ""}${fate}`;
}

function resultText(frame) {
  const { status, place, upperBound } = story.result, most = score(upperBound);
  const found = place ? `The ${status === "optimal" ? "answer" : "best found"} is the ${noun()} ★ ${placeText(inUnits(place))}, which scores ${score(frame.best)}.` : "No match is reported.";
  const cover = `The ${frame.boxes === 1 ? "one box holds" : "boxes together hold"} every ${noun()}, and`;
  return `${found} ` + {
    optimal: upperBound > frame.best ? `${cover} no bound is above ${most}. That is within the gap that is allowed, so the answer counts as optimal.`
      : `${cover} no bound is above ${most}. So no ${noun()} scores more, though others may score as much: the answer is optimal.`,
    no_match: `${cover} no bound reaches ${score(story.minScore)}, the least score asked for.`,
    unresolved: `Boxes too small to split still have the bound ${most}, so this is not proved to be the best. That happens when points lie at almost exactly the tolerance.`,
    stopped: `A limit stopped the search, so there may be a better one. Nothing scores above ${most}.`,
  }[status];
}

function narration(frame, before) {
  const box = boxes.get(frame.box), number = whole(box.number), bound = score(box.bound);
  const skipped = before && frame.round - before.round > 1 ? `${counted(frame.round - before.round - 1, "round")} later. ` : "";
  const isTied = frame.head.length > 0 && boxes.get(frame.head[0]).bound === box.bound;
  const others = frame.waiting ? `The ${counted(frame.waiting, "box", "boxes")} left in the queue ${frame.waiting === 1 ? "has" : "have"} no higher bound` : "No other box is left";
  return skipped + {
    Started: () => `Box 1 holds every ${noun()} to be searched: ${rangesText(box)}. ${boundText(box)} ${centreText(frame)}`,
    FirstQueued: () => "Boxes wait in a queue, so that the search always works on the one with the highest bound. Box 1 goes in.",
    Taken: () => `Box ${number} is taken from the queue, because it has the highest bound, ${bound}.` +
      (isTied ? ` Box ${whole(frame.head[0])} has that bound too; among equals the smaller goes first, and then the older.` : ""),
    Finished: () => `Stop: with its bound of ${bound}, box ${number} ${hopelessText(box.bound, frame)}, so it is dropped. ${others}, and the search ends.`,
    Stopped: () => `Stop: a limit on boxes, time or memory has been reached. Box ${number} could still ${hopeText(frame)}.`,
    SetAside: () => `Box ${number} is too small to split: it moves a point by only ${score(+story.views[box.number].size.toPrecision(2))}. ` +
      `It is set aside, and its bound of ${bound} is remembered.${frame.improved ? " " + centreText(frame) : ""}`,
    Split: () => splitText(box, frame),
    Queued: () => `${halfText(box)} ${boundText(box)} ${centreText(frame)} The box could still ${hopeText(frame)}, so it joins the queue.`,
    Dropped: () => droppedText(box, frame),
    Result: () => resultText(frame) + (page.example ? " Move a point in the scene to see the answer change." : ""),
  }[frame.kind]();
}

// All that stays the same from step to step.
function writeIntroduction() {
  const { reference, scene, rounds, result, axes } = story, one = noun(), reach = score(+story.reach.toPrecision(3));
  const names = listed(freeSides.map((side) => axes[side].name));
  const partners = story.partners === "all" && !page.example ? "any scene point"
    : page.backdrops.length ? "a scene point whose patch of the image looks alike"
    : story.partners === "given" ? "a scene point that was proposed for it" : `a scene point with the same ${page.example ? "letter" : "label"}`;
  say("title", (document.title = page.title));
  say("problem", `The reference is a pattern of ${counted(reference.count, "point")}. The scene has ${counted(scene.count, "point")}, and may hold some of the pattern, ` +
    `moved by an unknown ${one}${onlyShifts() ? ": tx to the right and ty down" : ` (${names})`}. Which ${one} puts the most reference points on scene points? ` +
    "There are infinitely many to try, so RAST rules out whole ranges of them at once. Press Play, or step with the arrow keys. " + (page.overlay ? "" : page.note));
  say("about-score", `Move the reference by one ${one}. A point matches if it lands within the tolerance, ${reach}${story.factors ? " times its own factor" : ""}, of a partner: ${partners}` +
    `${story.hasDirections ? ", if their directions also agree" : ""}. ` +
    (story.isCounting ? `The score is the number of points that match${story.isDistinct ? ", or of their partners if those are fewer" : ""}.` : "The score adds up the matches, each by its weight and its nearness."));
  say("about-box", `A range for each of ${names}: a whole set of ${one}s. Under them, each reference point can land anywhere in a region of the scene.`);
  say("about-bound", `${story.isCounting ? "The number of" : "The most that could be scored by the"} reference points that can reach a partner: one lies within the tolerance of their region. ` +
    `No ${one} in the box can match any other point, so none scores more than the bound.`);
  say("space-title", `The boxes: every ${one} is a point here`);
  byId("thinned").hidden = rounds.shown === rounds.all;
  say("thinned", `This search is too long to show whole. The page steps through ${whole(rounds.shown)} of its ${whole(rounds.all)} rounds (steps 3 to 5), and draws ` +
    `${whole(boxes.size)} of its ${whole(result.boxes)} boxes. Bounds and counts are those of the whole search.`);
  byId("undrawn").hidden = boxes.size === result.boxes;
  byId("aside").hidden = !byBound.some((box) => box.fate === "SetAside");
  byId("axes").hidden = onlyShifts();
  say("projection", (freeSides.length > 2 ? "Boxes that differ only in another parameter lie on top of each other. " : "") +
    (!onlyShifts() ? `Turning and scaling are about the reference's point ${coordinates(story.pivot)}.` : ""));
  say("caption", `The reference (outlined), moved and blended into the scene. ${page.note}`);
}

function writeLists(frame) {
  const box = boxes.get(frame.box), view = rowsOf(frame), isMatch = showsMatch(frame), name = `box ${whole(box.number)}`;
  const above = isMatch ? null : story.views[box.parent], { shown, reference } = story;
  const fullName = (set, row) => pointName(set, row) + (story[set].count <= MOST_NAMED ? "\u00a0" + coordinates(story[set].xy[row]) : "");
  say("box", isMatch ? "The matches of ★" : `The matchlist of ${name}: the pairs still possible`);
  say("hits", isMatch ? "matches" : "matches at centre");
  say("scene-title", isMatch ? "Scene: the reference moved by ★" : `Scene: where ${name} can put the reference`);
  say("scene-key", (isMatch ? "+ is where each reference point lands. Dashed: the tolerance around it." :
    "Shaded: a reference point's region, with + where the box's centre puts it. Dashed: the region widened by the tolerance.") +
    ` A scene point inside the dashes takes the colour${story.partners === "all" ? "" : " if it is a partner"}.`);
  say("bound", isMatch ? "" : `bound ${score(box.bound)}`);
  say("score", `score ${score(isMatch ? frame.best : view.centreScore)}`);
  let hasLost = false;
  shown.forEach((row, k) => {
    const partners = view.partners[k], more = view.lengths[k] - partners.length, { cells } = byId("lists").tBodies[0].rows[k];
    const lost = more ? [] : (above?.partners[k] ?? []).filter((j) => !partners.includes(j));
    const names = [...partners.map((j) => fullName("scene", j)), ...(more ? [`and ${whole(more)} more`] : []), ...lost.map((j) => element("s", fullName("scene", j)))];
    hasLost ||= lost.length > 0;
    cells[0].textContent = fullName("reference", row);
    cells[1].replaceChildren(...names.flatMap((name) => [name, " "]));
    cells[2].textContent = isMatch ? "" : view.lengths[k] ? "✓" : "–";
    cells[3].textContent = view.hits[k] ? "✓" : "–";
  });
  byId("lists").tHead.rows[0].cells[2].style.visibility = isMatch ? "hidden" : "";
  say("lists-key", (shown.length < reference.count ? `${shown.length} of ${whole(reference.count)} reference points are shown. ` : "") +
    (hasLost ? `Struck out: within reach of box ${whole(box.parent)}, but not of this half.` : "Point at a row to see its region alone."));
}

function writeState(frame) {
  [...byId("steps").children].forEach((item, k) => (item.ariaCurrent = k + 1 === STEPS[frame.kind] ? "step" : null));
  say("upper", score(frame.upperBound));
  say("best", score(frame.best));
  say("count", whole(frame.boxes));
  say("waiting", whole(frame.waiting));
  byId("queue").tBodies[0].replaceChildren(...frame.head.map((number) => {
    const box = boxes.get(number);
    return element("tr", ...[whole(number), score(box.bound), rangesText(box)].map((text) => element("td", text)));
  }));
}
