// Each agent's estimated delay, gain, lag and drift beside the truth: at the playhead, and over time.

import { episodeOf, RECENT_TICKS } from "../data/episodes.js";
import { NOMINAL, offNominal, sizeOf } from "../data/estimates.js";
import { choice, fill, h, options, refill, setText, table } from "../dom.js";
import { number } from "../format.js";
import { Chart, panel, timeAxis } from "./chart.js";

const LISTED = 66; // of a larger team, the table has first those that are not nominal
const QUANTITIES = {
  delay: { title: "Delay, ms", scale: 1000, least: 100 },
  gain: { title: "Gain", scale: 1, least: 1 },
  lag: { title: "Lag, ms", scale: 1000, least: 100 },
  drift: { title: "Drift", scale: 1, least: 0.1 },
};

function shownValue(loop, quantity) {
  const size = sizeOf(loop, quantity);
  return size === null ? null : Number((size * QUANTITIES[quantity].scale).toPrecision(9));
}

/** An agent's estimate and truth at a time in the last episode. Until it states one, that of the one before holds. */
function loopsAt(episodes, agent, time) {
  const [now, before] = [episodes.at(-1), episodes.at(-2)];
  const find = (source) => now.estimates.at(agent, source, time) ?? before?.estimates.at(agent, source, Infinity);
  return { agent, estimate: find("estimate"), truth: find("truth") };
}

function row({ agent, estimate, truth }) {
  const cell = (quantity) => {
    const [found, real] = [estimate, truth].map((loop) => number(shownValue(loop, quantity)));
    const entries = (loop) => (loop?.drift ? `[${loop.drift.map((rate) => number(rate)).join(", ")}]` : "–");
    return h(
      "td",
      { title: quantity === "drift" && `${entries(estimate)}, and truly ${entries(truth)}` },
      h(offNominal(estimate).includes(quantity) ? "mark" : "span", {}, found),
      truth && h("span", { class: "truth" }, ` (${real})`),
    );
  };
  return h("tr", {}, h("th", { scope: "row" }, agent), Object.keys(NOMINAL).map(cell));
}

export class EstimatePanels {
  /** Whether any loop is, or has been, other than nominal. */
  isStriking = false;
  #picked = {}; // what the user has chosen for the chart, which otherwise follows the newest fault

  constructor() {
    this.body = h("tbody");
    const headings = [["Agent"], ...Object.values(QUANTITIES).map(({ title }) => [title])];
    const sheet = h("div", { class: "scrolls sheet", tabindex: 0, role: "group", "aria-label": "Estimates" });
    this.table = panel("Estimates", fill(sheet, table(headings, this.body)));
    const picker = (key, label, entries) => {
      const onchange = () => {
        this.#picked[key] = this[key].value;
        this.redraw();
      };
      return choice(entries, { class: "small", "aria-label": label, onchange });
    };
    const titles = Object.entries(QUANTITIES).map(([name, { title }]) => [name, title]);
    [this.agent, this.quantity] = [picker("agent", "Whose estimate", []), picker("quantity", "Which estimate", titles)];
    [this.chart, this.progress] = [new Chart("Estimate over time"), new Chart("Recent episodes")];
    const overTime = panel("Estimate over time", this.chart.element);
    fill(overTime.note, this.agent, " ", this.quantity);
    this.recent = panel("Recent episodes", this.progress.element);
    const cards = [this.table, overTime, this.recent].map(({ element }) => element);
    this.element = h("div", { class: "panels estimates", hidden: true }, cards);
  }

  update(run, tick) {
    this.redraw = () => this.update(run, tick);
    const [episodes, time] = [[...run.earlier, episodeOf(run)], tick * run.info.dt];
    this.element.hidden = !episodes.some(({ estimates }) => estimates.tracks.size);
    const striking = episodes.findLast(({ estimates }) => estimates.striking)?.estimates.striking;
    this.isStriking = Boolean(striking);
    if (this.element.hidden) return;
    const names = run.agents.map(({ id }) => id);
    this.#list(names.map((agent) => loopsAt(episodes, agent, run.live ? Infinity : time)));
    refill(this.agent, names.join(), () => options(names));
    const shown = { agent: names[0], quantity: "delay", ...striking, ...this.#picked };
    for (const key of ["agent", "quantity"]) if (this[key].value !== shown[key]) this[key].value = shown[key];
    const { start } = episodes.at(-1);
    const span = run.live && run.info.episode ? RECENT_TICKS * run.info.dt : 0;
    const end = Math.max(span, start + timeAxis(run));
    const axis = { begin: Math.min(start, end - span), breaks: episodes.slice(1).map((episode) => episode.start) };
    this.#drawEstimate(episodes, shown, axis, end, start + time);
    this.recent.element.hidden = !span || !episodes[0].progress;
    if (!this.recent.element.hidden) this.#drawProgress(episodes, axis, end, start + time);
  }

  #list(all) {
    const isOff = ({ estimate, truth }) => offNominal(estimate).length + offNominal(truth).length > 0;
    const listed = all.length > LISTED ? all.toSorted((a, b) => isOff(b) - isOff(a)).slice(0, LISTED) : all;
    const cut = listed.length < all.length && `${listed.length} of ${all.length} listed`;
    const notes = [all.some(({ truth }) => truth) && "the truth in brackets", cut];
    setText(this.table.note, notes.filter(Boolean).join(" · "));
    refill(this.body, JSON.stringify(listed), () => listed.map(row));
  }

  #drawEstimate(episodes, { agent, quantity }, axis, end, now) {
    const points = (source) =>
      episodes.flatMap(({ start, estimates }) =>
        (estimates.tracks.get(agent)?.[source] ?? []).map(([time, loop]) => [start + time, shownValue(loop, quantity)]),
      );
    const series = ["estimate", "truth"].map((name) => ({ name, points: points(name) }));
    const look = { steps: true, least: QUANTITIES[quantity].least, empty: "Its reports have not shown this." };
    this.chart.draw({ series: series.filter(({ points }) => points.length), ...look, ...axis }, end, now);
  }

  /** How the team has fared, on the same axis as the estimate. */
  #drawProgress(episodes, axis, end, now) {
    const { title, log } = episodes[0].progress;
    const points = episodes.flatMap(({ start, stop, progress }) => [
      ...progress.points.map(([time, value]) => [start + time, value]).filter(([time]) => time >= axis.begin),
      [stop, null],
    ]);
    const ended = episodes.filter(({ result }) => result);
    const captures = ended.filter(({ result }) => result.captured).length;
    setText(this.recent.note, ended.length ? `${captures} of ${ended.length} ended in a capture` : "");
    this.progress.draw({ series: [{ name: title, points }], log, ...axis }, end, now);
  }
}
