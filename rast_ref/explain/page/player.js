// Step, play and scrub, and keep the reader's place over a reload.

let at = 0, timer = null, chosen = null;

// Show another search.
function begin(next) {
  const sides = String(freeSides);
  load(next);
  chosen = null;
  if (String(freeSides) !== sides) ["across", "down"].forEach((id, k) => {
    byId(id).replaceChildren(...story.axes.map((axis, side) => new Option(axis.name + (freeSides.includes(side) ? "" : " (fixed)"), side)));
    byId(id).value = onlyShifts() ? k : [...new Set([...freeSides, 0, 1])][k];
  });
  byId("scrub").max = frames.length - 1;
  byId("lists").tBodies[0].replaceChildren(...story.shown.map((_, k) => {
    const line = element("tr", ...Array.from({ length: 4 }, () => element("td")));
    line.tabIndex = 0;
    line.style.setProperty("--point", colour(k));
    line.onmouseenter = line.onfocus = () => choose(k);
    line.onmouseleave = line.onblur = () => choose(null);
    return line;
  }));
  writeIntroduction();
}

function show() {
  const frame = frames[at];
  byId("scrub").value = at;
  say("position", `${at + 1} / ${frames.length}`);
  say("narration", narration(frame, frames[at - 1]));
  writeState(frame);
  writeLists(frame);
  drawSpace(frame);
  drawChart(frame);
  choose(chosen);
}

// Single out one reference point, or none.
function choose(k) {
  chosen = k;
  drawScene(frames[at], chosen);
  drawReference(chosen);
}

function go(to, keepPlaying = false) {
  at = Math.min(Math.max(to, 0), frames.length - 1);
  const isPlaying = keepPlaying && at < frames.length - 1;
  say("play", isPlaying ? "Pause" : "Play");
  byId("narration").ariaLive = isPlaying ? "off" : "polite";
  show();
  clearTimeout(timer);
  const words = byId("narration").textContent.split(" ").length; // a speed is so many milliseconds a word
  timer = isPlaying ? setTimeout(() => go(at + 1, true), words * byId("speed").value) : null;
  stored((storage) => storage.setItem(page.id, JSON.stringify({ at, edited })));
}

// A notebook's frame has no storage, and then a reload starts afresh.
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

const actions = {
  first: () => go(0),
  back: () => go(at - 1),
  play: () => (timer ? go(at) : go(at === frames.length - 1 ? 0 : at + 1, true)),
  next: () => go(at + 1),
  last: () => go(Infinity),
};
const skip = () => Math.ceil(frames.length / 10);
const keys = {
  Home: actions.first, ArrowLeft: actions.back, " ": actions.play, ArrowRight: actions.next, End: actions.last,
  PageUp: () => go(at - skip()), PageDown: () => go(at + skip()),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;

// These keys work the player, whatever was clicked last. Only a control that was reached with Tab keeps the space bar.
// Menus and sliders still answer to the up and down arrows.
let isTabbing = false;
document.addEventListener("pointerdown", () => (isTabbing = false));
document.onkeydown = document.onkeyup = (event) => {
  isTabbing ||= event.key === "Tab";
  const isTheirs = event.key === " " && isTabbing && event.target.matches("button, select, summary, input:not([type=range])");
  if (isTheirs || !keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (event.type === "keydown") keys[event.key]();
};
byId("scrub").oninput = (event) => go(+event.target.value);
byId("speed").onchange = () => go(at, timer !== null);
byId("across").onchange = byId("down").onchange = byId("zoom").onchange = window.onresize = show;
byId("dots").onchange = () => (drawOverlay(), show());

for (const backdrop of page.backdrops) backdrop.image = Object.assign(new Image(), { onload: show, src: backdrop.url });
if (page.overlay) page.overlay.image = Object.assign(new Image(), { onload: drawOverlay, src: page.overlay.url });
byId("match").hidden = !page.overlay;
const before = stored((storage) => JSON.parse(storage.getItem(page.id)));
if (page.example) offerExperiment(), showProblem(before?.edited ?? null);
else begin(page.story);
go(before?.at ?? 0);
