// Two runs side by side under one playhead, with their results and the keys in which they differ.

import { estimatesIn, offNominal, sizeOf } from "../data/estimates.js";
import { RunData } from "../data/run-data.js";
import { animate, Playhead } from "../data/playhead.js";
import { fill, h, setText, table } from "../dom.js";
import { capital, number, words } from "../format.js";
import { Chart, panel } from "../parts/chart.js";
import { Stage, tickAt } from "../parts/stage.js";
import { replayTransport } from "../parts/transport.js";

const LETTERS = ["A", "B"];
const MAX_ROWS = 100;

/** A table's values by dotted key. A list of numbers is one value. */
function flatten(value, path = []) {
  const nested = value && typeof value === "object" && (!Array.isArray(value) || value[0]?.constructor === Object);
  if (!nested) return [[path.join("."), value]];
  return Object.entries(value).flatMap(([key, part]) =>
    flatten(part, [...path, Array.isArray(value) ? Number(key) + 1 : key]),
  );
}

function shown(value) {
  if (typeof value === "number") return number(value, 6);
  if (typeof value === "string") return /^[0-9a-f]{64}$/.test(value) ? value.slice(0, 12) : value;
  return value == null ? "–" : JSON.stringify(value).slice(0, 80);
}

/** A card of the values whose `keep(key, differs)` is true, from a table of each run. */
function sideBySide(title, tables, keep, name) {
  const [a, b] = tables.map((values) => new Map(flatten(values ?? {})));
  const differs = (key) => JSON.stringify(a.get(key)) !== JSON.stringify(b.get(key));
  const keys = [...new Set([...a.keys(), ...b.keys()])].filter((key) => keep(key, differs(key)));
  const cells = (key) => [a, b].map((map) => h("td", { class: "number prose" }, shown(map.get(key))));
  const row = (key) => h("tr", {}, h("th", { scope: "row", class: "prose" }, name(key)), cells(key));
  const headings = [[h("span", { class: "unseen" }, "Key")], ...LETTERS.map((letter) => [letter, "number"])];
  const body = h("tbody", {}, keys.slice(0, MAX_ROWS).map(row));
  return panel(title, keys.length ? table(headings, body) : h("p", { class: "quiet" }, "None.")).element;
}

/** The results of both runs. Only the estimates that are not nominal in one of them stay, and they come last. */
function resultsOf(runs) {
  const found = runs.map(({ info }) => new Map(estimatesIn(info.result)));
  const struck = found
    .flatMap((loops) => [...loops])
    .flatMap(([agent, loop]) => offNominal(loop).map((name) => [agent, name]));
  return runs.map(({ info: { result } }, index) => {
    const loops = found[index];
    if (!loops.size) return result;
    const rows = struck.map(([agent, name]) => [`estimated ${name} of ${agent}`, sizeOf(loops.get(agent), name)]);
    return Object.fromEntries([...Object.entries(result).filter(([key]) => key !== "estimates"), ...rows]);
  });
}

const pair = (...cards) => h("div", { class: "pair" }, cards);

export async function showComparison(page, signal, ids) {
  fill(page, h("p", { class: "card" }, "Loading…"));
  const runs = await Promise.all(ids.map(async (id) => (await RunData.open(id)).withOverview())).catch(
    (error) => void (signal.aborted || fill(page, h("p", { class: "card" }, error.message))),
  );
  if (!runs || signal.aborted) return;
  const playhead = new Playhead(Math.max(...runs.map(({ frames, info }) => frames.end * info.dt)), false);
  const transport = replayTransport(playhead, Math.min(...runs.map(({ info }) => info.dt)));
  const sides = runs.map((run, index) => {
    const stage = new Stage(signal);
    const title = [
      `${LETTERS[index]}: `,
      h("a", { href: `#/run/${run.id}` }, run.info.name),
      h("span", { class: "quiet" }, ` seed ${run.info.seed}`),
    ];
    return { run, stage, ...panel(title, stage.element) };
  });
  const curves = runs.map(({ game }) => game.progress());
  const chart = curves[0] && curves[0].title === curves[1]?.title && new Chart(curves[0].title);
  const [results, scenarios] = [resultsOf(runs), runs.map(({ scenario }) => scenario)];
  const named = (key) => capital(words(key));
  fill(
    page,
    h("h1", { class: "unseen" }, "Two runs compared"),
    pair(sides.map(({ element }) => element)),
    h("section", { class: "card" }, transport.element, chart && [h("h2", {}, curves[0].title), chart.element]),
    pair(
      sideBySide("Results", results, (key) => key !== "run_id", named),
      sideBySide("Scenario keys that differ", scenarios, (_, differs) => differs, String),
    ),
  );
  const series = curves.map((curve, index) => ({ name: LETTERS[index], points: curve?.points }));
  animate(signal, (ms, slow) => {
    playhead.advance(ms);
    for (const { run, stage, note } of sides) {
      stage.draw(run, tickAt(run, playhead.time), ms);
      if (slow) setText(note, stage.describe(run, tickAt(run, playhead.time)));
    }
    if (slow) transport.update(playhead.time);
    if (slow && chart) chart.draw({ ...curves[0], series }, playhead.duration || 1, playhead.time);
  });
}
