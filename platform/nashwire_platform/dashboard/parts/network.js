// The agents and their links, with the controls that break them.

import { choice, fill, h, options, refill, setStatus, setText, table } from "../dom.js";
import { bytes, faultName, milliseconds, number, percent, whole } from "../format.js";
import { panel } from "./chart.js";

const LISTED = 66; // of a larger team, the table has the first, the last, and those in trouble
const INPUT_DELAY = { kind: "input_delay", delay: 0.3 }; // more than the demo's Nash gains can bear
const HEADINGS = [
  ["Agent"],
  ["Status"],
  ["Round trip", "number"],
  ["Losses", "number"],
  ["Policy", "number"],
  [h("span", { class: "unseen" }, "Action")],
];
const LINK_FAULTS = [
  ...[0.05, 0.2, 0.5].map((delay) => ({ kind: "delay", delay })),
  ...[0.1, 0.3, 0.7].map((loss) => ({ kind: "loss", loss })),
  { kind: "partition" },
  { kind: "dos", period: 1, duty: 0.3 },
];

/** The faults to choose from. Those after `LINK_FAULTS` are on an agent, and never on an edge. */
function faultMenu({ edges, bodySize }) {
  const along = (amount) => Array.from({ length: bodySize }, (_, entry) => (entry ? 0 : amount));
  const bodily = () => [
    { kind: "actuator", gain: 0.5 },
    { kind: "lag", lag: 0.2 },
    { kind: "drift", drift: along(0.5) },
    { kind: "bias", bias: along(1) },
    { kind: "false_data", bias: along(5) },
    { kind: "partition", link: "platform" },
  ];
  const late = [{ kind: "input_delay", delay: 0.2 }, INPUT_DELAY];
  return [...LINK_FAULTS, ...late, { kind: "stuck" }, ...(edges ? bodily() : [])];
}

function faultWords({ kind, delay, jitter, loss, gain, lag, drift, bias, period, duty, link, direction = "both" }) {
  const amounts = [
    delay && `${number(delay * 1000)} ms ${kind === "input_delay" ? "input delay" : "delay"}`,
    jitter && `${number(jitter * 1000)} ms jitter`,
    loss && `${percent(loss)} loss`,
    gain !== undefined && `actuator at ${percent(gain)}`,
    lag && `${number(lag * 1000)} ms lag`,
    drift && `drift of ${number(Math.hypot(...drift))}`,
    bias && `${faultName(kind)} of ${number(Math.hypot(...bias))}`,
  ];
  const remarks = [
    period && `${percent(duty)} of each ${number(period)} s`,
    link === "platform" && "from the platform",
    direction !== "both" && direction,
  ];
  return [amounts.filter(Boolean).join(", ") || faultName(kind), ...remarks.filter(Boolean)].join(", ");
}

function faultLabel({ fault, agents, ends }, everyone) {
  const named = (names) =>
    names.length === everyone.length ? "all" : names.length > 2 ? `${names.length} agents` : names.join(", ");
  const groups = fault.edge ? ends.map((seats) => seats.map((seat) => everyone[seat].id)) : [agents];
  return `${groups.map(named).join(" – ")}: ${faultWords(fault)}`;
}

function graphWords({ edges, more, onlyFaulty, loading }) {
  if (loading) return "Loading the graph…";
  const count = (wanted) => edges.filter(({ state }) => state === wanted).length;
  const faulty = ["cut", "impaired"].filter(count).map((state) => `${count(state)} ${state}`);
  const size = `${more ? "Over " : ""}${whole(edges.length)} edge${edges.length === 1 ? "" : "s"}`;
  return [onlyFaulty ? "All hear all" : size, ...faulty].join(", ");
}

export class Network {
  #rows = new Map();
  #menu = [];

  constructor(follower) {
    this.follower = follower;
    this.body = h("tbody");
    this.kind = choice([], { "aria-label": "Fault", onchange: () => this.#offerEdges() });
    this.target = choice([], { "aria-label": "Whose link" });
    this.other = choice([], { "aria-label": "The edge's other end" });
    [this.chips, this.traffic] = [h("div", { class: "row chips" }), h("p", { class: "quiet traffic" })];
    const add = h("button", { onclick: () => follower.inject(this.#chosen()) }, "Add fault");
    this.form = h(
      "div",
      { class: "row" },
      this.kind,
      h("span", { class: "quiet" }, "on"),
      this.target,
      this.other,
      add,
    );
    const agents = h(
      "div",
      { class: "scrolls", tabindex: 0, role: "group", "aria-label": "Agents" },
      table(HEADINGS, this.body),
    );
    Object.assign(this, panel("Network", agents, this.traffic, this.form, this.chips));
    this.element.classList.add("network");
  }

  update(run, tick) {
    const frame = run.frames.at(run.live ? run.frames.end : tick, 0).before;
    const [statuses, everyone] = [run.statuses(frame), run.agents.length];
    const troubled = [...statuses.keys()].filter((seat) => statuses[seat] !== "live").slice(0, LISTED);
    const seats = [...statuses.keys()].filter(
      (seat) => seat < LISTED - 1 || seat === everyone - 1 || troubled.includes(seat),
    );
    const names = seats.map((seat) => run.agents[seat].id);
    refill(this.body, names.join(), () => {
      this.#rows = new Map(seats.map((seat) => [seat, this.#row(run, seat)]));
      fill(this.target, options([["*", "all agents"], ...names]));
      fill(this.other, options([["", "every link"], ...names.map((name) => [name, `edge to ${name}`])]));
      return [...this.#rows.values()].map(({ element }) => element);
    });
    for (const [seat, row] of this.#rows) row.update(run, run.agents[seat], statuses[seat], frame);
    const up = statuses.filter((status) => status === "live" || status === "late").length;
    setText(this.note, `${up} of ${everyone} up${seats.length < everyone ? `, ${seats.length} listed` : ""}`);
    const { messages, bytes: size } = run.traffic;
    const sent =
      messages !== undefined && `${whole(messages)} messages, ${bytes(size)} ${run.live ? "so far" : "in all"}`;
    setText(this.traffic, [run.game.edges && graphWords(run.game.edges(frame)), sent].filter(Boolean).join(" · "));
    this.#menu = faultMenu(run.game);
    const first = run.game.edges ? INPUT_DELAY : LINK_FAULTS[1];
    refill(this.kind, this.#menu.length, () =>
      this.#menu.map((fault, index) => new Option(faultWords(fault), index, false, fault === first)),
    );
    this.#offerEdges();
    this.form.hidden = !this.follower.controllable;
    const labelOf = (fault) => faultLabel(fault, run.agents);
    const labels = [...new Set(run.faults.map(labelOf))];
    const chip = (label) => {
      const onclick = () => this.follower.lift(({ faults }) => faults.filter((fault) => labelOf(fault) === label));
      return h(
        "button",
        { class: "small", "aria-label": `Lift ${label}`, title: "Lift this fault", onclick },
        `${label} ✕`,
      );
    };
    refill(this.chips, labels.join(), () => labels.map(chip));
  }

  #offerEdges() {
    this.other.hidden = !this.follower.run.game.edges || this.kind.value >= LINK_FAULTS.length;
  }

  #chosen() {
    const [agent, other] = [this.target.value, !this.other.hidden && this.other.value];
    return { ...(other ? { edge: [agent, other] } : { agent }), ...this.#menu[this.kind.value] };
  }

  #row(first, seat) {
    const { id } = first.agents[seat];
    const name = h("th", { scope: "row" }, h("span", { class: first.game.isRival(seat) ? "mark rival" : "mark" }), id);
    const [status, ...figures] = [h("span"), ...Array.from({ length: 3 }, () => h("td", { class: "number" }))];
    const button = h("button", { class: "small", onclick: () => this.follower.toggleCrash(id) });
    const update = (run, agent, word, frame) => {
      const verb = run.crashes(id).length ? "Revive" : "Crash";
      const texts = [
        milliseconds(agent.round_trip_seconds),
        agent.lost_messages,
        run.live ? agent.policy : frame.policy,
      ];
      setStatus(status, word);
      figures.forEach((cell, index) => setText(cell, String(texts[index])));
      name.title = agent.host ? `Process ${agent.pid} on ${agent.host}` : "";
      figures[1].title = `Messages lost: ${agent.lost_messages}, late: ${agent.late_messages}. Times declared lost: ${agent.times_lost}.`;
      setText(button, verb);
      button.setAttribute("aria-label", `${verb} ${id}`);
      button.classList.toggle("primary", verb === "Revive");
      button.hidden = !this.follower.controllable;
    };
    return { update, element: h("tr", {}, name, h("td", {}, status), figures, h("td", { class: "number" }, button)) };
  }
}
