// The search that the page shows. story.py describes its fields; experiment.js makes one from the page's own search.

const page = JSON.parse(byId("data").textContent);
let story, frames, boxes, byBound, freeSides;

const inUnits = (values) => values.map((value, side) => value * story.axes[side].unit);

function load(next) {
  story = next;
  const [first, ...rest] = story.frames, { result } = story;
  frames = [
    { ...first, waiting: 0, head: [] },
    { ...first, kind: "FirstQueued", improved: false },
    ...rest,
    { ...story.frames.at(-1), kind: "Result", upperBound: result.upperBound, ...(result.place && { best: result.score, place: result.place }) },
  ];
  // Of two halves, the one with the lower values has the even number.
  boxes = new Map();
  for (const [number, parent, widest, bound, fate, taken] of story.boxes) {
    const above = boxes.get(parent);
    const ends = above ? halvesOf(above)[number % 2] : story.ends.map((range, side) => range.map((end) => end * story.axes[side].unit));
    if (above) above.firstHalf ??= number;
    boxes.set(number, { number, parent, widest, bound, fate, taken, ends });
  }
  byBound = [...boxes.values()].sort((a, b) => a.bound - b.bound);
  freeSides = story.ends.flatMap(([low, high], side) => (low < high ? [side] : []));
}

// How a box stands at a frame; null if it has not been bounded yet, or if its halves stand for it.
function standing(box, frame) {
  if (box.number > frame.boxes || box.firstHalf <= frame.boxes) return null;
  if (box.fate === "Dropped") return "dropped";
  const isDecided = box.taken > 0 && (box.taken < frame.round || (box.taken === frame.round && frame.kind !== "Taken"));
  if (isDecided && box.fate === "Queued" && story.frames.at(-1).kind === "Finished") return "dropped"; // it ended the search
  if (isDecided && box.fate === "SetAside") return "aside";
  return isDecided && box.fate === "Split" && box.taken < frame.round ? "undrawn" : "queued";
}

const showsMatch = (frame) => frame.kind === "Result" && story.result.place !== null;
