// What the soccer learners are doing: action values, the chance of each plan, and how well opponents are predicted.

import { choice, fill, h, options, refill, setText, svg, table } from "../dom.js";
import { number, percent, words } from "../format.js";
import { chartPanel, panel } from "../parts/chart.js";

const absent = () => h("p", { class: "quiet" }, "The learner has reported none so far.");

/** Each value is printed, and shaded by its rank between the least and the greatest. One that changed is marked. */
function heatTable({ rows, columns, values }, before) {
  const all = values.flat().filter(Number.isFinite);
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const printed = (value) => value?.toFixed(3) ?? "–";
  const cell = (value, old) => {
    const changed = before && printed(value) !== printed(old);
    const share = high > low && value !== null ? (value - low) / (high - low) : 0;
    return h(
      "td",
      { style: { background: `color-mix(in srgb, var(--blue) ${Math.round(40 * share)}%, var(--card))` } },
      changed ? h("mark", { title: `was ${printed(old)}` }, printed(value)) : printed(value),
    );
  };
  const body = rows.map((row, index) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, words(String(row))),
      values[index].map((value, column) => cell(value, before?.values[index][column])),
    ),
  );
  return table([[""], ...columns.map((column) => [words(String(column))])], h("tbody", {}, body));
}

/** The table of `pitch_q`, and the matrices of `attack_q` or `library`. */
function qMatrices() {
  let [matrices, earlier] = [{}, {}];
  const sheet = h("div", { class: "scrolls sheet", tabindex: 0, role: "group", "aria-label": "Q matrix" });
  const show = () => {
    const matrix = matrices[which.value];
    refill(sheet, matrix ?? null, () => (matrix ? heatTable(matrix, earlier[which.value]) : absent()));
  };
  const which = choice([], { class: "small", "aria-label": "Which Q matrix", onchange: show });
  const { element, note } = panel("Action values, in goals", sheet);
  fill(note, which);
  const update = (run, tick) => {
    const pitch = run.metric("action_values", tick);
    matrices = { ...(pitch && { whole_pitch: pitch }), ...run.metric("q_matrices", tick) };
    earlier = { whole_pitch: run.previousMetric("action_values", tick), ...run.previousMetric("q_matrices", tick) };
    const names = Object.keys(matrices);
    refill(which, names.join(), () => options(names.map((name) => [name, words(name)])));
    which.hidden = !names.length;
    show();
  };
  return { element, update };
}

const likeliestFirst = (a, b) => b[1] - a[1];

function plans() {
  const list = h("ul", { class: "scrolls sheet bars", tabindex: 0, "aria-label": "Plan probabilities" });
  const { element, note } = panel("Plan probabilities", list);
  const bar = ([name, chance]) =>
    h(
      "li",
      {},
      words(name),
      h("span", { class: "bar", style: { width: `${100 * chance}%` } }),
      h("span", { class: "number" }, percent(chance)),
    );
  const update = (run, tick) => {
    const [chances, plan] = [run.metric("plan_probabilities", tick), run.metric("plan", tick)];
    setText(note, plan ? `running: ${words(plan)}` : "");
    refill(list, chances ?? null, () =>
      chances ? Object.entries(chances).sort(likeliestFirst).map(bar) : h("li", { class: "none" }, absent()),
    );
  };
  return { element, update };
}

function opponents() {
  const body = h("div");
  const { element, note } = panel("Opponents, predicted and true", body);
  const map = ({ predicted, true: actual }) => [
    svg(
      "svg",
      {
        class: "pitch",
        viewBox: "-55 -36 110 72",
        role: "img",
        "aria-label": "Predicted and true positions of the opponents",
      },
      svg("path", {
        class: "chalk",
        d: "M-52.5 -34H52.5V34H-52.5ZM0 -34V34M-52.5 -20H-36V20H-52.5M52.5 -20H36V20H52.5",
      }),
      predicted.map(([x, y], index) => [
        svg("line", { x1: x, y1: y, x2: actual[index][0], y2: actual[index][1] }),
        svg("path", { class: "true", d: `M${actual[index].join(" ")}m0 -2l2 2l-2 2l-2 -2z` }),
        svg("circle", { cx: x, cy: y, r: 2.2 }),
      ]),
    ),
    h("p", { class: "legend" }, h("span", {}, "○ predicted"), h("span", {}, "◆ true")),
  ];
  const update = (run, tick) => {
    const seen = run.metric("opponents", tick);
    setText(note, seen ? `error ${number(seen.error)} m` : "");
    refill(body, seen ?? null, () => (seen ? map(seen) : absent()));
  };
  return { element, update };
}

const qError = () =>
  chartPanel("Q-learning's error", (run) => ({
    series: [{ name: "mean distance of Q from the returns", points: run.history("q_error") }],
    log: true,
    steps: true,
    empty: "The learner has reported none so far.",
  }));

/** By the kind of task. */
export const SOCCER_PANELS = { match: [qMatrices, plans, opponents], keepaway: [qError], attack: [qError, qMatrices] };
