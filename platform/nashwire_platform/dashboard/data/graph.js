// Who hears whom at a frame, and which of those edges have a fault.

import { read, sleep } from "./api.js";

const MESHED = 8; // where all hear all, a larger game shows only the edges that have a fault
const MAX_EDGES = 5000;
const KEPT_PAGES = 4;
const RETRY_MS = 1000;

const joins = ([first, second], a, b) => (first.has(a) && second.has(b)) || (first.has(b) && second.has(a));

export class Graph {
  #pages; // of the route `graph`, the newest first
  #loading = false;

  /** `first` is the first page. */
  constructor(run, first) {
    Object.assign(this, { run, range: first.range, faults: first.faults });
    this.sparse = first.changes.some(({ edges }) => edges);
    this.#pages = [first];
  }

  /** Whether it is worth a diagram: it has few edges, or not all hear all at some time. */
  isShown = () =>
    this.run.agents.length <= MESHED ||
    Boolean(this.range) ||
    this.sparse ||
    this.faults.length + this.#standing().length > 0;

  /** The standing faults that have begun on the edge between two seats. */
  standingOn = (a, b) => this.#standing().filter(({ ends }) => joins(ends, a, b));

  /**
   * {edges, more, loading}. Each edge is {edge: [seat, seat], state}, with a state of "sound", "impaired" or "cut".
   * `more` says that there are too many to give, and `loading` that they have yet to come.
   * `distance(a, b)` is the one between two seats.
   */
  at(tick, distance) {
    const [count, faults] = [this.run.agents.length, this.run.live ? this.#standing() : this.#past(tick)];
    const page = this.#pageAt(tick);
    if (!page) return { edges: [], loading: true };
    const listed = page.changes.findLast((change) => change.tick <= tick).edges;
    const onlyFaulty = !listed && !this.range && count > MESHED;
    const edges = [];
    const add = (a, b) => {
      if (edges.length > MAX_EDGES || (this.range && distance(a, b) > this.range)) return;
      const on = faults.filter(({ ends }) => joins(ends, a, b));
      const state = on.some(({ cuts }) => cuts) ? "cut" : on.length ? "impaired" : "sound";
      if (on.length || !onlyFaulty) edges.push({ edge: [a, b], state });
    };
    if (listed) for (const [a, b] of listed) add(a, b);
    else if (faults.length || !onlyFaulty) for (let b = 1; b < count; b++) for (let a = 0; a < b; a++) add(a, b);
    return { edges: edges.slice(0, MAX_EDGES), more: edges.length > MAX_EDGES, onlyFaulty };
  }

  /** The page that has this tick, if it is here. It asks for that page, or else for the next once that is near. */
  #pageAt(tick) {
    const having = (at) => this.#pages.find(({ changes, next }) => changes[0].tick <= at && at < (next ?? Infinity));
    const page = having(tick);
    if (!page) this.#load(tick);
    else if (page.next && 2 * tick >= page.changes[0].tick + page.next && !having(page.next)) this.#load(page.next);
    return page;
  }

  async #load(start) {
    if (this.#loading) return;
    this.#loading = true;
    const page = await read(`${this.run.path}/graph`, { start }).catch(() => sleep(RETRY_MS));
    if (page) this.#pages = [page, ...this.#pages].slice(0, KEPT_PAGES);
    this.#loading = false;
    this.run.revision++;
  }

  #standing() {
    return this.run
      .begunFaults()
      .filter(({ fault }) => fault.edge)
      .map(({ index, fault, ends }) => ({
        index,
        ends: ends.map((seats) => new Set(seats)),
        cuts: fault.kind === "partition" && fault.direction === "both" && !fault.period,
      }));
  }

  #past(tick) {
    return this.faults
      .filter(({ start, stop }) => start <= tick && tick < (stop ?? Infinity))
      .map(({ ends, detail }) => ({ ends: ends.map((seats) => new Set(seats)), cuts: detail === "partition" }));
  }
}
