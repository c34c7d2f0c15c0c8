// One run, live or replayed: the picture, the network, the events, the estimates and the learning.

import { animate, LivePlayhead, Playhead } from "../data/playhead.js";
import { RunFollower } from "../data/run-follower.js";
import { fill, h, refill, setStatus, setText } from "../dom.js";
import { EstimatePanels } from "../parts/estimates.js";
import { Network } from "../parts/network.js";
import { Stage, tickAt } from "../parts/stage.js";
import { Timeline } from "../parts/timeline.js";
import { liveTransport, replayTransport } from "../parts/transport.js";

const MODES = {
  realtime: "real time over MQTT",
  lockstep: "lockstep over MQTT",
  local: "in one process",
  imported: "from a game log",
};

class RunPage {
  #run = null;
  #described = "";

  constructor(follower, signal) {
    this.follower = follower;
    this.stage = new Stage(signal, ({ seat, edge }) =>
      edge ? follower.toggleEdge(edge) : follower.toggleCrash(follower.run.agents[seat].id),
    );
    this.network = new Network(follower);
    this.timeline = new Timeline();
    this.estimates = new EstimatePanels();
    this.liveTransport = liveTransport(follower);
    [this.title, this.status, this.about] = [h("h1"), h("span"), h("p", { class: "quiet" })];
    [this.subtitle, this.readout] = [h("span", { class: "quiet grow" }), h("span", { class: "readout" })];
    [this.controls, this.learning] = [h("div"), h("div", { class: "panels" })];
    const heading = h(
      "div",
      {},
      h("div", { class: "row" }, this.title, this.status, this.subtitle, this.readout),
      this.about,
    );
    const picture = h("section", { class: "card" }, heading, this.stage.element, this.controls, this.timeline.strip);
    this.errors = h("section", { class: "card", "aria-label": "Errors", hidden: true });
    this.elements = [
      this.errors,
      h("div", { class: "run" }, picture, h("div", { class: "side" }, this.network.element, this.timeline.log)),
      this.learning,
      this.estimates.element,
    ];
  }

  step(ms, slow) {
    const { run } = this.follower;
    const fresh = run !== this.#run;
    if (fresh) this.#take(run);
    this.playhead.advance(ms);
    const tick = tickAt(run, this.playhead.time);
    this.stage.pickable = this.follower.controllable;
    this.stage.draw(run, tick, ms);
    if (!slow && !fresh) return;
    this.transport.update(this.playhead.time);
    const key = [tick, run.revision, run.frames.revision, innerWidth].join();
    if (fresh || key !== this.#described) this.#describe(run, tick);
    this.#described = key;
  }

  /** Parts that a new episode shares with the last stay in place, and so does the focus. */
  #take(run) {
    const { info, frames, game } = (this.#run = run);
    this.playhead = run.live ? new LivePlayhead(run) : new Playhead(frames.end * info.dt, run.startsAtEnd);
    this.transport = run.live ? this.liveTransport : replayTransport(this.playhead, info.dt);
    refill(this.controls, this.transport, () => this.transport.element);
    refill(this.learning, game.panels.map(({ name }) => name).join(), () => {
      this.panels = game.panels.map((make) => make());
      return this.panels.map(({ element }) => element);
    });
    setText(this.title, info.name);
    setText(this.subtitle, `${MODES[info.mode]} · seed ${info.seed}`);
    this.subtitle.title = `Run ${info.run_id}`;
    document.title = `${info.name} · nashwire`;
  }

  #describe(run, tick) {
    const edgeHint = run.game.edges ? ", or an edge to cut or heal it" : "";
    const hint = this.follower.controllable && `Click an agent to crash or revive it${edgeHint}.`;
    const errors = run.info.result?.errors ?? [];
    this.errors.hidden = !errors.length;
    refill(this.errors, errors.join(), () => [
      h("h2", {}, "Errors"),
      errors.map((error) => h("p", { class: "problem" }, error)),
    ]);
    setStatus(this.status, run.info.status);
    refill(this.about, run.game.about + hint, () => [`${run.game.about} `, hint && h("strong", {}, hint)]);
    setText(this.readout, this.stage.describe(run, tick));
    for (const part of [this.timeline, ...this.panels, this.estimates, this.network]) part.update(run, tick);
    this.#placeEstimates();
  }

  /** They come before the learning only while they have something to show. */
  #placeEstimates() {
    const [{ element, isStriking }, { learning }] = [this.estimates, this];
    if (isStriking && element.nextSibling !== learning) element.after(learning);
    if (!isStriking && element.nextSibling === learning) element.before(learning);
  }
}

export function showRun(page, signal, target) {
  const follower = new RunFollower(target, signal);
  const view = new RunPage(follower, signal);
  const notice = h("p", { class: "card" });
  fill(page, notice);
  animate(signal, (ms, slow) => {
    if (!follower.run) return setText(notice, follower.problem || "Loading…");
    if (notice.isConnected) fill(page, view.elements);
    view.step(ms, slow);
  });
}
