// Faults, detections, policy pushes and the game's own events: as marks along game time, and as a list in words.

import { fill, h, refill, svg } from "../dom.js";
import { capital, faultName, seconds, words } from "../format.js";
import { panel, timeAxis } from "./chart.js";

const LANES = ["Faults", "Detections", "Policies", "Game"];
const [LEFT, RIGHT, LANE] = [68, 8, 17];
const LISTED = 60;

const who = (agent) => (agent === "*" ? "every agent" : agent.replace(/(.*) - /, "the edge $1 – "));

const KINDS = {
  fault: { lane: 0, glyph: "▼", words: ({ agent, detail }) => `Fault on ${who(agent)}: ${faultName(detail)}` },
  healed: {
    lane: 0,
    glyph: "△",
    words: ({ agent, detail }) => `Fault lifted from ${who(agent)}: ${faultName(detail)}`,
  },
  lost: { lane: 1, glyph: "✕", words: ({ agent, detail }) => `${agent} is lost: ${detail}` },
  returned: { lane: 1, glyph: "●", words: ({ agent }) => `${agent} is back` },
  accused: { lane: 1, glyph: "!", words: ({ agent, detail }) => `${agent} is accused: ${detail}` },
  cleared: { lane: 1, glyph: "○", words: ({ agent }) => `${agent} is cleared` },
  estimated: {
    lane: 1,
    glyph: "≈",
    words: ({ agent, alike, detail }) => `Estimate of ${agent}${alike ? ` and ${alike} more` : ""}: ${detail}`,
  },
  policy: { lane: 2, glyph: "◆", words: ({ detail }) => detail },
  kept: { lane: 2, glyph: "◇", words: ({ detail }) => `Policy kept, ${detail}` },
  assigned: { lane: 2, glyph: "→", words: ({ agent, detail }) => `${agent} is assigned ${detail}` },
  captured: { lane: 3, glyph: "★", words: ({ agent, detail }) => `${agent} is captured ${detail}` },
  collision: { lane: 3, glyph: "✕", words: ({ detail }) => `Collisions: ${detail}` },
  goal: { lane: 3, glyph: "★", words: ({ agent, detail }) => `Goal, ${detail}${agent ? `, last touch ${agent}` : ""}` },
  yellow_card: { lane: 3, glyph: "□", words: ({ agent }) => `Yellow card for ${agent}` },
  red_card: { lane: 3, glyph: "■", words: ({ agent }) => `Red card for ${agent}` },
};
const OTHER = {
  glyph: "",
  words: ({ kind, agent, detail }) => [capital(words(kind)), agent, detail].filter(Boolean).join(": "),
};

function fromDecision({ tick, version, note, facts }) {
  if (version === null) return note ? { tick, kind: "kept", detail: note } : [];
  const team = facts.pursuers === undefined ? "" : ` for a team of ${facts.pursuers}`;
  return { tick, kind: "policy", detail: `Policy ${version} pushed${team}${note ? `: ${note}` : ""}` };
}

/** The events, with one for all the agents that get the same estimate in a tick. */
function merged(events) {
  const firsts = new Map();
  return events.flatMap((event) => {
    if (event.kind !== "estimated") return event;
    const key = `${event.tick} ${event.detail}`;
    if (!firsts.has(key)) return firsts.set(key, { ...event, alike: 0 }).get(key);
    firsts.get(key).alike++;
    return [];
  });
}

function entriesOf(run) {
  return [...merged(run.events), ...run.decisions.flatMap(fromDecision)]
    .sort((a, b) => a.tick - b.tick)
    .map((event) => ({ ...event, ...(KINDS[event.kind] ?? OTHER) }));
}

export class Timeline {
  strip = svg("svg", {
    class: "timeline",
    role: "img",
    "aria-label": "Timeline of faults, detections, policy pushes and the game",
  });
  list = h("ol", { class: "scrolls", tabindex: 0, "aria-label": "Events, newest first" });
  log = panel("Events", this.list).element;
  #marks = svg("g");
  #now = svg("line", { class: "now", y1: 0, y2: LANES.length * LANE });

  constructor() {
    this.log.classList.add("log");
    fill(this.strip, this.#marks, this.#now);
  }

  update(run, tick) {
    const [entries, { dt }] = [entriesOf(run), run.info];
    const [width, end] = [this.strip.getBoundingClientRect().width, timeAxis(run)];
    const x = (at) => Math.round(LEFT + ((at * dt) / end) * (width - LEFT - RIGHT));
    const y = (lane) => (lane + 0.5) * LANE;
    refill(this.#marks, [run.id, entries.length, width, end].join(), () => {
      const distinct = new Map(
        entries.filter(({ glyph }) => glyph).map((entry) => [`${entry.kind} ${x(entry.tick) >> 2}`, entry]),
      );
      return [
        LANES.map((name, lane) => [
          svg("text", { y: y(lane) + 4 }, name),
          svg("line", { x1: LEFT, x2: width - RIGHT, y1: y(lane), y2: y(lane) }),
        ]),
        [...distinct.values()].map((entry) =>
          svg(
            "text",
            { class: entry.kind, x: x(entry.tick), y: y(entry.lane) + 4 },
            entry.glyph,
            svg("title", {}, `${seconds(entry.tick * dt, dt)}: ${entry.words(entry)}`),
          ),
        ),
      ];
    });
    for (const side of ["x1", "x2"]) this.#now.setAttribute(side, x(tick));
    const shown = run.live ? entries : entries.filter((entry) => entry.tick <= tick);
    const item = (entry) => {
      const glyph = h("span", { class: entry.kind, "aria-hidden": "true" }, entry.glyph);
      return h("li", {}, h("time", {}, seconds(entry.tick * dt, dt)), glyph, h("span", {}, entry.words(entry)));
    };
    refill(this.list, [run.id, run.events.length, shown.length].join(), () => shown.slice(-LISTED).reverse().map(item));
  }
}
