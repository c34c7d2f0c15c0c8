// What the pursuit learner is doing: how exploitable its gains are, its critic, and how near the team is.

import { number } from "../format.js";
import { chartPanel } from "../parts/chart.js";

const MAX_CURVES = 6;
const FLOOR = 1e-12; // where a relative error that only rounding explains is drawn

function distances({ game }) {
  const mean = (all) => all.reduce((sum, value) => sum + value) / all.length;
  const picks =
    game.count > MAX_CURVES
      ? [
          ["nearest", (all) => Math.min(...all)],
          ["mean", mean],
          ["farthest", (all) => Math.max(...all)],
        ]
      : Array.from({ length: game.count }, (_, seat) => [`pursuer-${seat + 1}`, (all) => all[seat]]);
  const series = picks.map(([name, pick]) => ({ name, points: game.curve(pick) }));
  return { series, log: true, level: game.radius > 0 && { value: game.radius, name: "capture" } };
}

const errors = (run, name, options) =>
  run.history(name, options).map(([time, value]) => [time, value === null ? null : Math.max(value, FLOOR)]);

const shareWords = (share) => number(share < FLOOR ? 0 : share, 2);

/** What to say where an update has no exploitability. Only the result has the reason, or a figure under delay. */
function withoutShare({ info: { result }, live }) {
  if (!result) return live && "none for this loop during play";
  if (result.exploitable_without_bound) return "without bound at the end";
  if (result.exploitability != null) return `${shareWords(result.exploitability)} at the end`;
  return result.why_no_exploitability && `none at the end, since ${result.why_no_exploitability}`;
}

function exploitability(run, tick) {
  const { pursuer_regret: pursuers, evader_regret: evader } = run.info.result ?? {};
  const share = run.metric("exploitable_without_bound", tick) ? "without bound" : run.metric("exploitability", tick);
  const notes = [
    typeof share === "number" ? shareWords(share) : (share ?? withoutShare(run)),
    pursuers != null && `regret: pursuers ${number(pursuers)}, evader ${number(evader)}`,
  ];
  return {
    series: [
      { name: "share of the value that a best reply adds", points: errors(run, "exploitability", { gaps: true }) },
      { name: "gains' distance from Nash", points: errors(run, "nash_distance", { gaps: true }) },
    ],
    log: true,
    steps: true,
    empty: "There is no figure against a Nash solution.",
    note: notes.filter(Boolean).join(" · "),
  };
}

function bellmanError(run, tick) {
  const error = run.metric("bellman_error", tick);
  return {
    series: [{ name: "of the critic in force, as new data come", points: errors(run, "bellman_error") }],
    log: true,
    steps: true,
    empty: ["adp", "q", "neural"].includes(run.scenario.learner.method) ? "There is no critic yet." : "This method states none.",
    note: error == null ? "" : number(error, 2),
  };
}

/** The largest weights of V = w'phi(d), where phi has the products of the offset's entries. */
function weights(run, tick) {
  const value = run.metric("game_value", tick);
  const history = run.history("value_matrix");
  const last = history.at(-1)?.[1] ?? [];
  const axes = ["x", "y", "z"].slice(0, run.game.axes);
  const names =
    last.length === 2 * axes.length
      ? [...axes, ...axes.map((axis) => `v${axis}`)]
      : last.map((_, index) => `d${index + 1}`);
  const weight = (matrix, [row, column]) => matrix[row][column] * (row === column ? 1 : 2);
  const pairs = last.flatMap((_, row) => last.map((_, column) => [row, column]).slice(row));
  const largest = pairs.toSorted((a, b) => Math.abs(weight(last, b)) - Math.abs(weight(last, a))).slice(0, MAX_CURVES);
  const series = pairs
    .filter((pair) => largest.includes(pair))
    .map((pair) => ({
      name: pair[0] === pair[1] ? `${names[pair[0]]}²` : `${names[pair[0]]}·${names[pair[1]]}`,
      points: history.map(([time, matrix]) => [time, weight(matrix, pair)]),
    }));
  return {
    series,
    steps: true,
    note: `method: ${run.scenario.learner.method}` + (value == null ? "" : `, game value ${number(value, 6)}`),
    empty: "The learner has no estimate yet.",
  };
}

const EXPLOITABILITY = () => chartPanel("Exploitability", exploitability);
const WEIGHTS = () => chartPanel("Weights of the value function", weights);
const BELLMAN_ERROR = () => chartPanel("Bellman error", bellmanError);
const DISTANCES = () => chartPanel("Distance to the nearest evader, m", distances);

/** Only a linear-quadratic game against one evader has a Nash solution to measure against. */
export function pursuitPanels({ header, scenario }) {
  const critic = scenario.dynamics.A || scenario.learner.method === "neural"; // vehicles have no other
  return header.state_columns.includes("tick_cost") && !header.settings.value_matrix
    ? [DISTANCES, ...(critic ? [BELLMAN_ERROR] : [])]
    : [EXPLOITABILITY, WEIGHTS, BELLMAN_ERROR, DISTANCES];
}
