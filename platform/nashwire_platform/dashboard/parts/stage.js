// The canvas on which a game draws a moment, and the clicks on it.

import { h, setText } from "../dom.js";

const REACH = 26; // how many pixels from an agent a click still counts
const COLOURS = ["field", "turf", "chalk", "line", "grid", "ink", "soft", "card", "blue", "orange", "purple", "alarm"];

/** The tick of a feed at a time. Rounding keeps 0.07 / 0.01 from falling just short of 7. */
export const tickAt = (feed, time) => Math.min(feed.reel.end, Number((time / feed.info.dt).toFixed(6)));

export class Stage {
  #marks = []; // {seat, x, y} for each agent, in pixels
  #pointer = null;
  #drawn = "";
  #colours = null;

  /** `onPick(seat)` is called on a click, while `pickable` is true. */
  constructor(signal, onPick) {
    this.pickable = false;
    this.canvas = h("canvas", {
      role: "img",
      onpointermove: (event) => (this.#pointer = event.pointerType === "mouse" ? event : null),
      onpointerleave: () => (this.#pointer = null),
      onpointerdown: (event) => (this.pressed = this.#nearest(event)), // it will have moved by the time of the click
      onclick: () => this.pressed && onPick(this.pressed.seat),
    });
    this.verdict = h("p", { class: "verdict", role: "status" });
    this.element = h("div", { class: "stage" }, this.canvas, this.verdict);
    const resized = new ResizeObserver(([{ contentRect }]) => (this.size = [contentRect.width, contentRect.height]));
    resized.observe(this.element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => (this.#colours = null), { signal });
    signal.addEventListener("abort", () => resized.disconnect());
  }

  /** Draws, unless nothing has changed. */
  draw(feed, tick, ms) {
    if (!this.size?.[0]) return;
    const hovered = this.#pointer && this.#nearest(this.#pointer);
    const key = [feed.id, tick, feed.reel.revision, this.size, hovered?.seat].join();
    if (key === this.#drawn && this.#colours && !feed.game.settling) return;
    this.#drawn = key;
    const moment = feed.reel.at(tick, feed.game.trail / feed.info.dt);
    const [width, height] = this.size;
    const scene = { pen: this.#pen(), colours: this.#palette(), width, height, ms };
    this.#marks = feed.game.draw(scene, moment, feed.statuses(tick >= feed.reel.end ? moment.after : moment.before));
    this.canvas.style.cursor = hovered ? "pointer" : "";
    const ringed = hovered && this.#nearest(this.#pointer);
    if (ringed) {
      Object.assign(scene.pen, { strokeStyle: scene.colours.ink, lineWidth: 1.5 });
      scene.pen.beginPath();
      scene.pen.arc(ringed.x, ringed.y, 16, 0, 2 * Math.PI);
      scene.pen.stroke();
    }
  }

  /** Says in words what the picture shows, and gives those words. */
  describe(feed, tick) {
    const text = feed.game.readout(feed.reel.at(tick, 0).before);
    const { status, error } = feed.info;
    const present = feed.agents.filter((agent) => agent.status !== "waiting").length;
    const waiting = status === "waiting" ? `Waiting for agents: ${present} of ${feed.agents.length} are here.` : "";
    setText(this.verdict, waiting || (tick >= feed.reel.end ? (error ?? feed.conclusion[0] ?? "") : ""));
    this.canvas.setAttribute("aria-label", text);
    return text;
  }

  #nearest({ clientX, clientY }) {
    if (!this.pickable) return null;
    const { left, top } = this.canvas.getBoundingClientRect();
    const away = ({ x, y }) => Math.hypot(x + left - clientX, y + top - clientY);
    return this.#marks.reduce((best, mark) => (away(mark) < (best ? away(best) : REACH) ? mark : best), null);
  }

  #palette() {
    const style = getComputedStyle(this.element);
    return (this.#colours ??= Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)])));
  }

  #pen() {
    const [width, height] = this.size.map((side) => Math.round(side * devicePixelRatio));
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    const pen = this.canvas.getContext("2d", { alpha: false });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    return Object.assign(pen, { lineJoin: "round", textBaseline: "middle" });
  }
}
