// One run's scenario, status, events and frames, kept up to date while it is live.

import { gameOf } from "../games/index.js";
import { read, Refused, runPath, sleep, Unreachable } from "./api.js";
import { Estimates } from "./estimates.js";
import { FrameCache } from "./frame-cache.js";
import { Graph } from "./graph.js";

const NEWS_MS = 300;
const MAX_FPS = 30;

export const isUnfinished = (info) => ["waiting", "running", "paused"].includes(info.status);

export class RunData {
  events = [];
  decisions = [];
  earlier = []; // the episodes before this one, where the page has followed an arena
  revision = 0; // counts the refreshes
  #estimates = new Estimates();
  #news = Promise.resolve();

  static async open(id) {
    const run = new RunData();
    run.id = id;
    run.path = runPath(id);
    await run.refresh();
    if (run.info.status === "damaged") throw new Refused(409, run.info.error);
    const parts = await Promise.all(["scenario", "header", "graph"].map((part) => read(`${run.path}/${part}`)));
    [run.scenario, run.header, run.graph] = [parts[0], parts[1], new Graph(run, parts[2])];
    run.live = isUnfinished(run.info);
    run.game = gameOf(run);
    run.frames = new FrameCache(id, run.agents.length, run.info.dt);
    if (!run.live) await run.frames.open(run.lastTick);
    else if (run.game.showsPast) await run.frames.loadOverview(run.info.ticks);
    if (run.live || !run.frames.overview.length) run.frames.push(await read(`${run.path}/state`));
    return run;
  }

  /** The last that can be drawn. The state in which a run diverged has no place on any scale. */
  get lastTick() {
    return Math.max(0, this.info.ticks - (this.info.result?.outcome === "diverged" ? 1 : 0));
  }

  get estimates() {
    this.#estimates.update(this);
    return this.#estimates;
  }

  /** Adds the overview, which a run opens without. */
  async withOverview() {
    await this.frames.loadOverview(this.lastTick);
    return this;
  }

  /** Fetches the news. Calls take turns, so that no event is added twice. */
  refresh() {
    const fetchNews = async () => {
      const known = { events: this.events.length, decisions: this.decisions.length };
      const { events, decisions, ...rest } = await read(`${this.path}/news`, known);
      if (!rest.controllable) rest.faults = this.faults ?? []; // between two episodes, those that will carry over
      Object.assign(this, rest, { events: this.events.concat(events), decisions: this.decisions.concat(decisions) });
      this.revision++;
      if (rest.more) await fetchNews();
    };
    return (this.#news = this.#news.then(fetchNews, fetchNews));
  }

  /** Keeps up until the run ends, is resumed by another platform, or is no longer watched. */
  async follow(signal) {
    const rate = Math.max(1, Math.min(MAX_FPS, 2 / this.info.dt));
    const stream = new EventSource(`${this.path}/stream?rate=${rate}`);
    const epoch = this.info.epoch;
    let broken = false;
    stream.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      this.frames.push(frame);
      if (!isUnfinished(frame)) stream.close();
    };
    stream.onerror = () => (broken = true);
    try {
      do {
        await sleep(NEWS_MS);
        if (broken) throw new Unreachable();
        await this.refresh();
      } while (isUnfinished(this.info) && this.info.epoch === epoch && !signal.aborted && !document.hidden);
      if (!isUnfinished(this.info))
        await this.refresh().then(async () => this.frames.push(await read(`${this.path}/state`)));
    } finally {
      stream.close();
    }
  }

  /** Each seat's status at a frame. The events tell who is accused, and all of it for a stored frame. */
  statuses(frame) {
    const [lost, accused] = [new Set(), new Set()];
    for (const { tick, kind, agent } of this.events) {
      if (tick > frame.tick) break;
      if (kind === "lost") lost.add(agent);
      if (kind === "returned") lost.delete(agent);
      if (kind === "accused") accused.add(agent);
      if (kind === "cleared") accused.delete(agent);
    }
    return this.agents.map(({ id }, seat) =>
      accused.has(id) ? "accused" : (frame.agents?.[seat] ?? (lost.has(id) ? "lost" : "live")),
    );
  }

  /** The standing faults that have begun, or will with the next tick. */
  begunFaults = () => this.faults.filter(({ fault }) => fault.at <= (this.info.ticks + 2) * this.info.dt);

  /** The crashes that strike this agent now. */
  crashes = (name) => this.begunFaults().filter(({ fault, agents }) => fault.kind === "crash" && agents.includes(name));

  /** The newest value of one of the learner's metrics at this tick. */
  metric(name, tick) {
    return this.#latestWith(name, tick)?.facts[name];
  }

  /** What that metric was one decision earlier. */
  previousMetric(name, tick) {
    const latest = this.#latestWith(name, tick);
    return latest && this.metric(name, latest.tick - 1);
  }

  #latestWith(name, tick) {
    return this.decisions.findLast((decision) => decision.tick <= tick && name in decision.facts);
  }

  /** [time, value] for each decision that has this metric. With `gaps`, also for those that state it as null. */
  history(name, { gaps } = {}) {
    return this.decisions
      .filter(({ facts }) => (gaps ? name in facts : facts[name] != null))
      .map(({ tick, facts }) => [tick * this.info.dt, facts[name]]);
  }
}
