// A plot as SVG, drawn at the width that it will have, so that its text keeps its size.

const PLOT_HEIGHT = 250;
const PLOT_MARGIN = { top: 10, right: 16, bottom: 40, left: 62 };
// How many colours the style sheet has for series.
const PLOT_TONES = 3;
// How near the pointer must be to a point, in pixels.
const POINTER_REACH = 24;
// The plot that each drawn frame shows, for drawing it again at another width.
const plotsByFrame = new WeakMap();

// Maps the range of `values`, widened by the share `padding`, to the pixels `from` to `to`.
// Gives `at`, which places a value, and about `tickCount` round values to label.
function axis(values, padding, from, to, tickCount) {
  let low = values.reduce((a, b) => Math.min(a, b));
  let high = values.reduce((a, b) => Math.max(a, b));
  let slack = (high - low) * padding;
  // A single value still needs a range around it.
  if (!(high > low)) slack = Math.abs(low) / 10 || 1;
  low -= slack;
  high += slack;

  // The step between ticks is 1, 2 or 5 times a power of ten.
  const rough = (high - low) / tickCount;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.75);
  const ticks = Array.from({ length: tickCount * 2 }, (_, i) => (Math.ceil(low / step) + i) * step);
  const at = (value) => {
    const share = (value - low) / (high - low);
    const pixel = from + share * (to - from);
    return (pixel || from).toFixed(1); // NaN if the range is too wide or narrow for a float
  };
  return { at, ticks: ticks.filter((tick) => tick <= high) };
}

// Spells a number briefly, with an exponent if it is very large or small.
function tickLabel(value) {
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(6)).toExponential();
  // Adding 0 turns -0 into 0.
  return (value + 0).toLocaleString("en-US", { maximumSignificantDigits: 8 });
}

// Draws a series as dots, crosses or a line. Each of `places` is "x,y", in pixels.
function mark(series, tone, places) {
  const shapes = {
    points: (place) => `M${place}h0`,
    violations: (place) => `M${place}m-5,-5l10,10m0,-10l-10,10`,
  };
  const shape = shapes[series.style];
  const d = shape ? places.map(shape).join("") : `M${places.join("L")}h0`;
  return svg("path", { class: `mark ${series.style} tone-${tone}`, d });
}

// Sets violations off from the marks below them: each gets a patch of the background's colour.
// A lone one, such as the obstacle that stops a player, also gets a band from `top` to `bottom`.
function emphasis(series, places, top, bottom) {
  if (series.style !== "violations") return null;
  const patches = places.map((place) => `M${place}h0`).join("");
  if (places.length > 1) return svg("path", { class: "patch", d: patches });
  const [x, y] = places[0].split(",");
  return [
    svg("path", { class: "band", d: `M${x},${top}V${bottom}` }),
    svg("circle", { class: "spot", cx: x, cy: y, r: 11 }),
  ];
}

// Draws a series's entry in the key: a sample, its label, and the value of a level limit.
function legend(series, tone) {
  const places = ["line", "limit"].includes(series.style) ? ["1,6", "21,6"] : ["11,6"];
  const sample = svg(
    "svg",
    { width: 22, height: 12, "aria-hidden": "true" },
    mark(series, tone, places),
  );
  const isLevel = series.points.every((point) => point[1] === series.points[0][1]);
  const level = series.style === "limit" && isLevel && el("b", {}, tickLabel(series.points[0][1]));
  return el("li", {}, sample, series.label, level);
}

// Lists the points that can be pointed at, each with its place in the picture and what to say of it.
function targetsOf(plot, x, y) {
  const measured = plot.series.filter((series) => series.style !== "limit");
  return measured.flatMap((series) =>
    series.points.map(([a, b], index) => {
      const values = `${plot.x_label} ${tickLabel(a)}: ${tickLabel(b)}`;
      const text = `${series.notes?.[index] || values} (${series.label})`;
      return { x: Number(x.at(a)), y: Number(y.at(b)), text };
    }),
  );
}

// Finds the point nearest to a place, or null if none is within reach.
// Of two at one place it gives the later, which is drawn on top.
function nearestTarget(targets, place) {
  let nearest = null;
  let least = POINTER_REACH;
  for (const target of targets) {
    const distance = Math.hypot(target.x - place.x, target.y - place.y);
    if (distance <= least) {
      nearest = target;
      least = distance;
    }
  }
  return nearest;
}

// Rings the point that is nearest to the pointer. Gives the line of text that describes that point.
function followPointer(picture, targets) {
  const ring = svg("path", { class: "ring" });
  const readout = el("p", { class: "readout" });
  const show = (target) => {
    const circle = target && `M${target.x - 7},${target.y}a7,7 0 1 0 14,0a7,7 0 1 0 -14,0`;
    ring.setAttribute("d", circle ?? "M0,0");
    readout.replaceChildren(printable(target?.text ?? ""));
  };
  const follow = (event) => {
    const pointer = new DOMPoint(event.clientX, event.clientY);
    show(nearestTarget(targets, pointer.matrixTransform(picture.getScreenCTM().inverse())));
  };
  picture.append(ring);
  picture.addEventListener("mousemove", follow); // a tap on a phone sends one too
  picture.addEventListener("mouseleave", () => show(null));
  return readout;
}

// Gives the number of a series's colour.
// Limits take their colours in turn, and so do lines and points, which must differ from each other.
function toneOf(series, drawn) {
  const isLimit = (other) => other.style === "limit";
  const alike = drawn.filter((other) => isLimit(other) === isLimit(series));
  return alike.indexOf(series) % PLOT_TONES;
}

function drawPlot(plot, width) {
  const drawn = plot.series.filter((series) => series.points.length);
  if (!drawn.length) return el("p", { class: "muted" }, "Nothing to plot.");
  const points = drawn.flatMap((series) => series.points);
  const { top, left } = PLOT_MARGIN;
  const right = width - PLOT_MARGIN.right;
  const bottom = PLOT_HEIGHT - PLOT_MARGIN.bottom;
  const xs = points.map((point) => point[0]);
  const ys = points.map((point) => point[1]);
  const x = axis(xs, 0.01, left, right, Math.ceil(width / 130));
  const y = axis(ys, 0.06, bottom, top, 5);
  const placesOf = (series) => series.points.map(([a, b]) => `${x.at(a)},${y.at(b)}`);
  const label = `${plot.title}: ${plot.y_label} against ${plot.x_label}`;
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${PLOT_HEIGHT}`, role: "img", "aria-label": printable(label) },
    y.ticks.map((tick) => [
      svg("path", { class: "rule", d: `M${left},${y.at(tick)}H${right}` }),
      svg("text", { class: "end", x: left - 8, y: y.at(tick), dy: "0.32em" }, tickLabel(tick)),
    ]),
    x.ticks.map((tick) => [
      svg("path", { class: "rule", d: `M${x.at(tick)},${bottom}v4` }),
      svg("text", { x: x.at(tick), y: bottom + 17 }, tickLabel(tick)),
    ]),
    svg("text", { x: (left + right) / 2, y: PLOT_HEIGHT - 6 }, plot.x_label),
    svg("text", { transform: `translate(14,${(top + bottom) / 2}) rotate(-90)` }, plot.y_label),
    drawn.map((series) => [
      emphasis(series, placesOf(series), top, bottom),
      mark(series, toneOf(series, drawn), placesOf(series)),
    ]),
  );
  const readout = followPointer(picture, targetsOf(plot, x, y));
  const key = drawn.map((series) => legend(series, toneOf(series, drawn)));
  const frame = el("div", { class: "frame plot" }, picture, el("ul", {}, key), readout);
  plotsByFrame.set(frame, plot);
  return frame;
}

// Draws the plots under `root` again. All else is left alone, so that open rows stay open.
function redrawPlots(root, width) {
  for (const frame of root.querySelectorAll(".plot"))
    frame.replaceWith(drawPlot(plotsByFrame.get(frame), width));
}
