// Follows a run, or an arena from episode to episode, through restarts of the platform. Sends the viewer's commands.

import { toast } from "../dom.js";
import { change, read, Refused, sleep, Unreachable, visible } from "./api.js";
import { earlierThan } from "./episodes.js";
import { RunData, isUnfinished } from "./run-data.js";

const RETRY_MS = 700;
const NEXT_EPISODE_MS = 200;
const COMMAND_TIMEOUT_MS = 5000;

export class RunFollower {
  run = null;
  problem = ""; // why there is nothing to show

  /** `target` is {arena} or {run}. */
  constructor(target, signal) {
    this.target = target;
    this.signal = signal;
    this.#follow();
  }

  /** Whether commands can be sent: between two episodes they wait for the next. */
  get controllable() {
    const { live, controllable, info } = this.run;
    return live && (this.target.arena && info.episode ? true : controllable && isUnfinished(info));
  }

  async #follow() {
    while (!this.signal.aborted) {
      await visible();
      try {
        if (await (this.target.arena ? this.#followArena() : this.#followRun())) return;
      } catch (error) {
        if (!(error instanceof Refused || error instanceof Unreachable)) throw error;
        if (error instanceof Refused) this.problem = error.message;
        if (error instanceof Refused && ![429, 503].includes(error.status) && this.target.run) return;
        await sleep(RETRY_MS);
      }
    }
  }

  /** Resolves to true once nothing more can happen in the run. */
  async #followRun() {
    const watched = this.run?.live;
    const run = await RunData.open(this.target.run);
    run.startsAtEnd = watched;
    this.run = run;
    if (run.live) return run.follow(this.signal);
    await run.withOverview();
    if (run.info.status !== "interrupted" || !run.info.resumable) return true;
    while (!this.signal.aborted && run.info.status === "interrupted") {
      await sleep(RETRY_MS).then(visible);
      await run.refresh();
    }
  }

  async #followArena() {
    const info = (await read("api/live")).find(({ arena }) => arena === this.target.arena);
    this.problem = info ? "" : `Nothing is playing in the arena “${this.target.arena}”.`;
    if (info && isUnfinished(info)) {
      const run = await RunData.open(info.run_id);
      this.run = Object.assign(run, { earlier: earlierThan(run, this.run) });
      if (this.run.live) await this.run.follow(this.signal);
    } else {
      await sleep(info ? NEXT_EPISODE_MS : RETRY_MS);
    }
  }

  /** Calls `command` with the run that is playing. If an episode ends under it, the next one gets it. */
  async #send(command) {
    const deadline = performance.now() + COMMAND_TIMEOUT_MS;
    for (;;) {
      const run = this.run;
      const mayWait = this.target.arena && performance.now() < deadline;
      try {
        if (!mayWait || isUnfinished(run.info)) return await command(run).then(() => run.refresh());
      } catch (error) {
        await run.refresh().catch(() => {});
        if (error.status !== 409 || !mayWait || isUnfinished(run.info)) return toast(error.message);
      }
      await sleep(50);
    }
  }

  pause = (paused) => this.#send(({ path }) => change("POST", `${path}/${paused ? "pause" : "resume"}`));

  stop = () => this.#send(({ path }) => change("POST", `${path}/stop`));

  setSpeed = (speed) => this.#send(({ path }) => change("PUT", `${path}/speed`, { speed }));

  inject = (fault) => this.#send(({ path }) => change("POST", `${path}/faults`, fault));

  /** Lifts the faults that `select` picks from a run. Indices change between episodes, so it picks when it acts. */
  lift = (select) =>
    this.#send(async (run) => {
      for (const { index } of select(run)) await change("DELETE", `${run.path}/faults/${index}`);
    });

  /** Cuts the edge between two seats, or lifts the faults that are on it. */
  toggleEdge = ([a, b]) =>
    this.run.graph.standingOn(a, b).length
      ? this.lift((run) => run.graph.standingOn(a, b))
      : this.inject({ edge: [a, b].map((seat) => this.run.agents[seat].id), kind: "partition" });

  toggleCrash = (name) =>
    this.run.crashes(name).length ? this.lift((run) => run.crashes(name)) : this.inject({ agent: name, kind: "crash" });
}
