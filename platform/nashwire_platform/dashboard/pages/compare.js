// Two runs side by side under one playhead, with their results and the keys in which they differ.

import { Feed } from "../data/feed.js";
import { animate, Playhead } from "../data/playhead.js";
import { fill, h, setText, table } from "../dom.js";
import { capital, number, words } from "../format.js";
import { Chart, panel } from "../parts/chart.js";
import { Stage, tickAt } from "../parts/stage.js";
import { replayTransport } from "../parts/transport.js";

const LETTERS = ["A", "B"];
const MOST_ROWS = 100;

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

function sideBySide(title, tables, keep, name) {
  const maps = tables.map((values) => new Map(flatten(values ?? {})));
  const keys = [...new Set(maps.flatMap((map) => [...map.keys()]))].filter((key) =>
    keep(
      key,
      maps.map((map) => JSON.stringify(map.get(key))),
    ),
  );
  const rows = keys.slice(0, MOST_ROWS).map((key) =>
    h(
      "tr",
      {},
      h("th", { scope: "row", class: "prose" }, name(key)),
      maps.map((map) => h("td", { class: "number prose" }, shown(map.get(key)))),
    ),
  );
  return panel(
    title,
    rows.length
      ? table(
          [[h("span", { class: "unseen" }, "Key")], ...LETTERS.map((letter) => [letter, "number"])],
          h("tbody", {}, rows),
        )
      : h("p", { class: "quiet" }, "None."),
  ).element;
}

export async function showComparison(page, signal, ids) {
  fill(page, h("p", { class: "card" }, "Loading…"));
  const feeds = await Promise.all(ids.map(async (id) => (await Feed.open(id)).complete())).catch(
    (error) => void (signal.aborted || fill(page, h("p", { class: "card" }, error.message))),
  );
  if (!feeds || signal.aborted) return;
  const playhead = new Playhead(Math.max(...feeds.map(({ reel, info }) => reel.end * info.dt)), false);
  const transport = replayTransport(playhead, Math.min(...feeds.map(({ info }) => info.dt)));
  const sides = feeds.map((feed, index) => {
    const stage = new Stage(signal);
    const title = [
      `${LETTERS[index]}: `,
      h("a", { href: `#/run/${feed.id}` }, feed.info.name),
      h("span", { class: "quiet" }, ` seed ${feed.info.seed}`),
    ];
    return { feed, stage, ...panel(title, stage.element) };
  });
  const curves = feeds.map(({ game }) => game.progress());
  const chart = curves[0] && curves[0].title === curves[1]?.title && new Chart(curves[0].title);
  fill(
    page,
    h("h1", { class: "unseen" }, "Two runs compared"),
    h(
      "div",
      { class: "pair" },
      sides.map(({ element }) => element),
    ),
    h("section", { class: "card" }, transport.element, chart && [h("h2", {}, curves[0].title), chart.element]),
    h(
      "div",
      { class: "pair" },
      sideBySide(
        "Results",
        feeds.map(({ info }) => info.result),
        (key) => key !== "run_id",
        (key) => capital(words(key)),
      ),
      sideBySide(
        "Scenario keys that differ",
        feeds.map(({ scenario }) => scenario),
        (_, [a, b]) => a !== b,
        String,
      ),
    ),
  );
  const series = curves.map((curve, index) => ({ name: LETTERS[index], points: curve?.points }));
  animate(signal, (ms, slow) => {
    playhead.advance(ms);
    for (const { feed, stage, note } of sides) {
      stage.draw(feed, tickAt(feed, playhead.time), ms);
      if (slow) setText(note, stage.describe(feed, tickAt(feed, playhead.time)));
    }
    if (slow) transport.update(playhead.time);
    if (slow && chart) chart.draw({ ...curves[0], series }, playhead.duration || 1, playhead.time);
  });
}
