// Numbers as text, and a canvas with axes.

const byId = (id) => document.getElementById(id);
const whole = (count) => count.toLocaleString("en");
const score = (value) => (Number.isInteger(value) ? whole(value) : value.toLocaleString("en", { maximumSignificantDigits: 5 }));
const [INK, BLUE, ORANGE, GREY] = ["#1c2430", "#1f5fa8", "#c85400", "#7d8794"];

// Write a value with enough digits to tell it from one that is `width` away.
function near(value, width) {
  const decimals = width > 0 ? 2 - Math.floor(Math.log10(width)) : 6;
  return String(+value.toFixed(Math.min(Math.max(decimals, 0), 100)));
}

// Give [low, high] about some values, with a margin on each side.
function extent(values, margin, least = 0) {
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  const pad = (high - low) * margin + least || 1;
  return [low - pad, high + pad];
}

function ticks([a, b], most) {
  const low = Math.min(a, b), high = Math.max(a, b), rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const values = Array.from({ length: most + 1 }, (_, k) => (Math.ceil(low / step) + k) * step);
  return values.filter((value) => value <= high).map((value) => [value, near(value, step)]);
}

// Clear a canvas and draw its axes. `xs` runs from left to right and `ys` from top to bottom.
class Plot {
  constructor(id, xs, ys, { xLabel = "", yLabel = "", isMap = false } = {}) {
    const canvas = byId(id), ratio = devicePixelRatio;
    const digits = Math.max(...ticks(ys, 6).map(([, text]) => text.length));
    const [left, top] = [Math.min(10 + 7 * digits, 44) + (yLabel ? 14 : 0), 6];
    const width = Math.max(canvas.clientWidth - left - 10, 1), height = Math.max(canvas.clientHeight - top - (xLabel ? 34 : 20), 1);
    [canvas.width, canvas.height] = [canvas.clientWidth * ratio, canvas.clientHeight * ratio];
    if (isMap) {  // one scale for both axes
      const unit = Math.max((xs[1] - xs[0]) / width, (ys[1] - ys[0]) / height);
      const widen = ([low, high], pixels) => [-1, 1].map((sign) => (low + high + sign * unit * pixels) / 2);
      [xs, ys] = [widen(xs, width), widen(ys, height)];
    }
    this.scale = width / (xs[1] - xs[0]);
    this.x = (value) => left + (value - xs[0]) * this.scale;
    this.y = (value) => top + ((value - ys[0]) * height) / (ys[1] - ys[0]);
    this.pointAt = (x, y) => [xs[0] + (x - left) / this.scale, ys[0] + ((y - top) * (ys[1] - ys[0])) / height];
    this.frame = { left, top, right: left + width, bottom: top + height };
    const pen = (this.pen = canvas.getContext("2d"));
    pen.scale(ratio, ratio);
    Object.assign(pen, { font: "11px system-ui, sans-serif", fillStyle: "#566070", textAlign: "center", textBaseline: "middle" });
    const across = ticks(xs, 6), isCrowded = across.some(([, text]) => pen.measureText(text).width > width / 7);
    for (const [value, text] of isCrowded ? ticks(xs, 3) : across) pen.fillText(text, this.x(value), top + height + 11);
    pen.fillText(xLabel, left + width / 2, top + height + 26);
    pen.rotate(-Math.PI / 2);
    pen.fillText(yLabel, -top - height / 2, 8);
    pen.rotate(Math.PI / 2);
    pen.textAlign = "right";
    for (const [value, text] of ticks(ys, 6)) pen.fillText(text, left - 4, this.y(value), 38);
    pen.beginPath();
    pen.rect(left, top, width, height);
    this.paint({ stroke: "#aab2bd" });
    pen.clip();
  }

  paint({ fill, stroke, width = 1, dash = [] }) {
    const pen = this.pen;
    pen.setLineDash(dash);
    Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
    if (fill) pen.fill();
    if (stroke) pen.stroke();
  }

  // A rectangle at least `least` pixels wide, grown all round by `radius`.
  box([x0, x1], [y0, y1], style, { radius = 0, least = 0 } = {}) {
    const r = radius * this.scale;
    const width = Math.max(this.x(x1) - this.x(x0), least) + 2 * r, height = Math.max(this.y(y1) - this.y(y0), least) + 2 * r;
    this.pen.beginPath();
    this.pen.roundRect(this.x((x0 + x1) / 2) - width / 2, this.y((y0 + y1) / 2) - height / 2, width, height, r);
    this.paint(width + height > 20000 ? { ...style, dash: [] } : style);  // dashing a huge outline takes seconds
  }

  dot([x, y], size, style) {
    this.pen.beginPath();
    this.pen.arc(this.x(x), this.y(y), size, 0, 2 * Math.PI);
    this.paint(style);
  }

  cross([x, y], stroke) {
    this.pen.beginPath();
    for (const [dx, dy] of [[5, 0], [0, 5]]) {
      this.pen.moveTo(this.x(x) - dx, this.y(y) - dy);
      this.pen.lineTo(this.x(x) + dx, this.y(y) + dy);
    }
    this.paint({ stroke, width: 1.5 });
  }

  star([x, y]) {
    this.pen.beginPath();
    for (let k = 0; k < 10; k++) {
      const radius = k % 2 ? 3.6 : 9, angle = (k * Math.PI) / 5;
      this.pen.lineTo(this.x(x) + radius * Math.sin(angle), this.y(y) - radius * Math.cos(angle));
    }
    this.pen.closePath();
    this.paint({ fill: ORANGE, stroke: "white" });
  }

  // Write text that starts at a pixel. On a background it is a tag, which is kept inside the frame.
  write(text, x, y, { ink = INK, size = 11, background } = {}) {
    const { pen, frame } = this;
    Object.assign(pen, { font: `${size}px system-ui, sans-serif`, textAlign: "left" });
    if (background) {
      const width = this.widthOf(text, size);
      x = Math.max(Math.min(x, frame.right - width - 4), frame.left + 4);
      y = Math.max(Math.min(y, frame.bottom - 9), frame.top + 9);
      pen.beginPath();
      pen.roundRect(x - 4, y - 9, width + 8, 17, 3);
      this.paint({ fill: background });
    }
    pen.fillStyle = ink;
    pen.fillText(text, x, y);
  }

  widthOf(text, size = 11) {
    this.pen.font = `${size}px system-ui, sans-serif`;
    return this.pen.measureText(text).width;
  }

  line(points, style) {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(this.x(x), this.y(y));
    this.paint(style);
  }

  backdrop({ image, size, matrix: [[a, c, e], [b, d, f]] }) {
    const pen = this.pen, s = this.scale;
    pen.save();
    pen.globalAlpha = 0.6;
    pen.transform(a * s, b * s, c * s, d * s, this.x(e), this.y(f));
    pen.drawImage(image, -0.5, -0.5, ...size);
    pen.restore();
  }
}
