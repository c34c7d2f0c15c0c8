// Each agent's estimated and true loop over time, folded from a run's decisions and its result.

const LOOP_FAULT = /^(input_delay|actuator|stuck|lag|drift)/;

export const NOMINAL = { delay: 0, gain: 1, lag: 0, drift: 0 };

/** One of the four as a number, which for the drift is its length. Null if it is not known. */
export function sizeOf(loop, quantity) {
  const value = loop?.[quantity] ?? null;
  return Array.isArray(value) ? Math.hypot(...value) : value;
}

/** The quantities of a loop that are known, and not nominal. */
export const offNominal = (loop) =>
  Object.keys(NOMINAL).filter((quantity) => ![null, NOMINAL[quantity]].includes(sizeOf(loop, quantity)));

/** The [agent, estimate] pairs among facts or results. A user's own figure of that name gives none. */
export const estimatesIn = (figures) =>
  Object.entries(figures?.estimates ?? {}).filter(([, estimate]) => estimate?.truth !== undefined);

export class Estimates {
  /** By agent, {estimate, truth}: two lists of [time, loop], in which each loop holds until the next. */
  tracks = new Map();
  /** {agent, quantity} of the last truth, or else estimate, to leave its nominal value. */
  striking = null;
  #read = 0; // decisions
  #asked = 0;
  #ended = false;

  /** Takes in what is new in the run. */
  update(run) {
    for (const { asked, tick, facts } of run.decisions.slice(this.#read)) this.#add(run, asked, tick, facts);
    this.#read = run.decisions.length;
    if (run.info.result && !this.#ended) this.#add(run, run.info.ticks, run.info.ticks, run.info.result);
    this.#ended = Boolean(run.info.result);
  }

  /** An agent's "estimate" or "truth" at a time, if one has been stated by then. */
  at = (agent, source, time) => this.tracks.get(agent)?.[source].findLast(([since]) => since <= time)?.[1];

  #add(run, asked, tick, figures) {
    const stated = estimatesIn(figures);
    if (!stated.length) return;
    const [{ dt }, since] = [run.info, this.#truthSince(run, asked)];
    this.#asked = asked;
    for (const [agent, estimate] of stated.reverse()) {
      if (!this.tracks.has(agent)) this.tracks.set(agent, { estimate: [], truth: [] });
      const track = this.tracks.get(agent);
      const source = estimate.truth ? "truth" : "estimate";
      const [before, now] = [track[source].at(-1)?.[1], estimate.truth ?? estimate];
      const quantity = offNominal(now).find((name) => sizeOf(now, name) !== sizeOf(before, name));
      if (quantity) this.striking = { agent, quantity };
      else if (!this.striking && offNominal(estimate).length)
        this.striking = { agent, quantity: offNominal(estimate)[0] };
      track.estimate.push([tick * dt, estimate]);
      if (estimate.truth) track.truth.push([since * dt, estimate.truth]);
    }
  }

  /** The truth is stated only at updates, so a change is dated by the last fault to begin or end before one. */
  #truthSince({ events, scenario, info }, asked) {
    const first = Math.max(this.#asked, asked - Math.max(1, Math.round(scenario.learner.interval / info.dt)));
    const isTurn = ({ tick, kind, detail }) =>
      first <= tick && tick < asked && ["fault", "healed"].includes(kind) && LOOP_FAULT.test(detail);
    return events.findLast(isTurn)?.tick ?? (this.#asked ? asked : 0);
  }
}
