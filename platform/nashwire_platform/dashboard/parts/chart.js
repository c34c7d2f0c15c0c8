// Curves against game time. Each has its own dash as well as its own colour.

import { fill, h, refill, setText, svg } from "../dom.js";
import { number, niceTicks } from "../format.js";

const COLOURS = ["blue", "orange", "purple", "teal", "alarm", "soft"];
const DASHES = ["", "6 4", "1 4", "9 4 1 4", "3 4", "12 5"];
const [LEFT, RIGHT, TOP, BOTTOM] = [40, 14, 8, 18];
const LOG_FLOOR = 1e-16;

const stroke = (index) => ({
  style: { stroke: `var(--${COLOURS[index]})` },
  "stroke-dasharray": DASHES[index] || null,
});

function verticalAxis(values, log, least = 0) {
  const lift = log ? (value) => Math.log10(Math.max(value, LOG_FLOOR)) : (value) => value;
  const lifted = values.map(lift).filter(Number.isFinite);
  let low = lifted.reduce((a, b) => Math.min(a, b), log ? Infinity : 0);
  let high = lifted.reduce((a, b) => Math.max(a, b), log ? -Infinity : least);
  [low, high] = log ? [Math.floor(low), Math.ceil(high)] : [low * 1.1, high * 1.1];
  if (high <= low) high = low + 1;
  const marks = niceTicks(low, high, log ? Math.min(4, high - low) : 5).map((at) => (log ? 10 ** at : at));
  return { marks, share: (value) => (lift(value) - low) / (high - low) };
}

/** The points from a time on, and the one that leads into them. */
function inView(points, begin) {
  const lastBefore = points.findLastIndex(([time]) => time < begin);
  return points.slice(Math.max(0, lastBefore));
}

export class Chart {
  constructor(label) {
    this.plot = svg("svg", { role: "img", "aria-label": label });
    this.legend = h("p", { class: "legend" });
    this.element = h("div", { class: "chart" }, this.plot, this.legend);
  }

  /**
   * `series` are {name, points}, in which a null leaves a gap. `steps` holds each value until the next.
   * `level` is a named horizontal line, and a linear axis reaches at least `least`.
   * Time runs from `begin`, with a vertical line at each of `breaks`.
   */
  draw({ series, log, steps, level, least, begin = 0, breaks = [], empty = "Nothing yet." }, end, now) {
    const { width, height } = this.plot.getBoundingClientRect();
    const curves = series.map(({ points }) => inView(points, begin));
    const values = curves.flatMap((points) => points.map(([, value]) => value)).filter(Number.isFinite);
    refill(this.legend, series.map(({ name }) => name).join(), () =>
      series.map(({ name }, index) =>
        h("span", {}, svg("svg", {}, svg("path", { d: "M1 4H21", ...stroke(index) })), name),
      ),
    );
    if (!width || !values.length)
      return fill(this.plot, svg("text", { x: "50%", y: "50%", "text-anchor": "middle" }, empty));
    const axis = verticalAxis(level ? [...values, level.value] : values, log, least);
    const x = (time) => (LEFT + (Math.max(0, time - begin) / (end - begin)) * (width - LEFT - RIGHT)).toFixed(1);
    const y = (value) => (height - BOTTOM - axis.share(value) * (height - TOP - BOTTOM)).toFixed(1);
    const rule = (value, kind) => svg("line", { class: kind, x1: LEFT, x2: x(end), y1: y(value), y2: y(value) });
    const upright = (time, kind) =>
      svg("line", { class: kind, x1: x(time), x2: x(time), y1: TOP, y2: height - BOTTOM });
    const piece = ([time, value], index, points) => {
      const [joined, known] = [points[index - 1]?.[1], value].map(Number.isFinite);
      const held = steps && joined ? `H${x(time)}` : "";
      if (!known) return held;
      return held ? `${held}V${y(value)}` : `${joined ? "L" : "M"}${x(time)} ${y(value)}`;
    };
    const path = (points) => [...points, [Math.max(now, points.at(-1)?.[0] ?? 0), null]].map(piece).join("");
    fill(
      this.plot,
      axis.marks.map((value) => [
        rule(value, "rule"),
        svg("text", { x: LEFT - 5, y: y(value), dy: 4, "text-anchor": "end" }, number(value)),
      ]),
      niceTicks(begin, end, width / 80).map((time) =>
        svg("text", { x: x(time), y: height - 3, "text-anchor": "middle" }, `${number(time, 5)} s`),
      ),
      level && [rule(level.value, "now"), svg("text", { x: LEFT + 4, y: y(level.value), dy: -4 }, level.name)],
      breaks.filter((time) => time > begin).map((time) => upright(time, "rule")),
      upright(now, "now"),
      curves.map((points, index) => svg("path", { d: path(points), ...stroke(index) })),
    );
  }
}

/** A card with a title, a note at its right, and a body. */
export function panel(title, ...body) {
  const note = h("span", { class: "quiet" });
  return { note, element: h("section", { class: "card" }, h("div", { class: "row" }, h("h2", {}, title), note), body) };
}

/** How many seconds a run's time axis shows. That of a live run grows in steps, so that its curves stand still. */
export function timeAxis({ live, frames, info }) {
  const played = Math.max(1, frames.end) * info.dt;
  const stretch = 500 * info.dt;
  return live
    ? Math.max(
        played,
        Math.min(info.planned_ticks * info.dt, stretch * 2 ** Math.max(0, Math.ceil(Math.log2(played / stretch)))),
      )
    : played;
}

/** A panel whose chart is what `describe(run, tick)` gives. */
export function chartPanel(title, describe) {
  const chart = new Chart(title);
  const { element, note } = panel(title, chart.element);
  const update = (run, tick) => {
    const description = describe(run, tick);
    setText(note, description.note ?? "");
    chart.draw(description, timeAxis(run), tick * run.info.dt);
  };
  return { element, update };
}
