// Draws the pursuit arena: trails, distances, and a lens on the evader that shows the capture radius.

import { number, roundSteps } from "../format.js";
import { agent, between, disc, lines, lostLast, text } from "./pen.js";
import { pursuitPanels } from "./pursuit-panels.js";

const FEW = 12; // a larger team is drawn as dots with short tails
const LENS_RADII = 6; // how many capture radii the lens shows around the evader

export class Pursuit {
  static panels = pursuitPanels;
  settling = false;
  #view = null; // [centre x, centre y, half width, half height] in metres
  #distances = new WeakMap();

  constructor(feed) {
    this.feed = feed;
    this.count = feed.agents.length - 1;
    this.axes = feed.scenario.dynamics.position;
    this.radius = feed.scenario.capture_radius;
    this.crowd = this.count > FEW;
    this.trail = this.crowd ? 0.12 : 10;
    const team = this.count === 1 ? "A pursuer chases" : `${this.count.toLocaleString("en")} pursuers chase`;
    this.about = `${team} an evader while the platform learns the best play for both sides.`;
  }

  isRival = (seat) => seat === this.count;

  /** Each pursuer's distance from the evader. */
  distances(frame) {
    if (!this.#distances.has(frame)) {
      const { bodies } = frame.state;
      const evader = bodies.at(-1).slice(0, this.axes);
      this.#distances.set(frame, bodies.slice(0, -1).map((body) => Math.hypot(...evader.map((at, axis) => body[axis] - at))));
    }
    return this.#distances.get(frame);
  }

  /** [time, value] along the run, where `pick` takes the pursuers' distances. */
  curve = (pick) => this.feed.reel.outline.map((frame) => [frame.tick * this.feed.info.dt, pick(this.distances(frame))]);

  progress = () => ({ title: "Nearest pursuer, m", log: true, points: this.curve((all) => Math.min(...all)) });

  readout(frame) {
    const all = this.distances(frame);
    const nearest = Math.min(...all);
    return `Nearest: pursuer-${all.indexOf(nearest) + 1}, ${number(nearest)} m`;
  }

  draw(scene, { before, after, share, past }, statuses) {
    const { pen, colours, width, height } = scene;
    const place = (body) => [body[0], this.axes > 1 ? body[1] : 0];
    const now = before.state.bodies.map((body, seat) => place(body).map((at, axis) => between(at, place(after.state.bodies[seat])[axis], share)));
    const trails = now.map((point, seat) => [...past.map((frame) => place(frame.state.bodies[seat])), point]);
    const lens = this.radius > 0 ? Math.min(80, width / 9, height / 6) : 0;
    const { scale, toPixels } = this.#frame({ ...scene, width: width - 2 * lens }, this.crowd ? now : trails.flat());
    pen.fillStyle = colours.field;
    pen.fillRect(0, 0, width, height);
    this.#grid(scene, scale, toPixels);
    this.#walls(scene, toPixels);
    const marks = this.#bodies(scene, trails, statuses, scale, toPixels, true);
    return lens && this.radius * scale < 12 ? [...marks, ...this.#lens(scene, lens, trails, statuses)] : marks;
  }

  /** Eases the view toward one that holds all these points. */
  #frame({ width, height, ms }, points) {
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    for (const [x, y] of points) [box[0], box[1], box[2], box[3]] = [Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)];
    const least = Math.max(4 * this.radius, 0.05, 1e-9 * Math.abs(box[0]), 1e-9 * Math.abs(box[1]));
    const goal = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2, Math.max(least, (box[2] - box[0]) / 2), Math.max(least, (box[3] - box[1]) / 2)];
    const view = (this.#view = (this.#view ?? goal).map((value, index) => between(value, goal[index], 1 - Math.exp(-ms / 150))));
    const scale = Math.min((width / 2 - 36) / view[2], (height / 2 - 36) / view[3]);
    this.settling = view.some((value, index) => Math.abs(value - goal[index]) * scale > 0.5);
    return { scale, toPixels: ([x, y]) => [width / 2 + (x - view[0]) * scale, height / 2 - (y - view[1]) * scale] };
  }

  #grid({ pen, colours, width, height }, scale, toPixels) {
    const [x, y] = toPixels([0, 0]);
    const steps = (from, pixels) => roundSteps(from / scale, (from + pixels) / scale, pixels / 70);
    const columns = steps(-x, width).map((at) => [at, x + at * scale]);
    const rows = steps(y - height, height).map((at) => [at, y - at * scale]);
    pen.fillStyle = colours.grid;
    for (const [, across] of columns) pen.fillRect(Math.round(across), 0, 1, height);
    for (const [, down] of rows) pen.fillRect(0, Math.round(down), width, 1);
    for (const [at, across] of columns.filter(([, across]) => across > 40 && across < width - 20)) text(pen, `${number(at, 5)} m`, across, height - 9, colours.soft, { size: 10 });
    for (const [at, down] of rows.filter(([, down]) => down > 8 && down < height - 20)) text(pen, number(at, 5), 5, down, colours.soft, { size: 10, align: "left" });
  }

  #walls({ pen, colours }, toPixels) {
    const [x, y = x / 10] = this.feed.scenario.bounds ?? [];
    if (x) lines(pen, [[[-x, -y], [x, -y], [x, y], [-x, y], [-x, -y]].map(toPixels)], colours.soft, { width: 2 });
  }

  #bodies(scene, trails, statuses, scale, toPixels, measured) {
    const { pen, colours } = scene;
    const paths = trails.map((trail) => trail.map(toPixels));
    const marks = paths.map((path, seat) => ({ seat, x: path.at(-1)[0], y: path.at(-1)[1] }));
    const evader = marks.at(-1);
    if (!this.crowd) lines(pen, paths.slice(0, -1), colours.blue, { width: 2, alpha: 0.5 });
    else if (measured) for (const path of paths.slice(0, -1)) lines(pen, [[path[0], path.at(-1)]], colours.blue, { alpha: 0.3 });
    lines(pen, paths.slice(-1), colours.orange, { width: 2.5, alpha: 0.7 });
    for (const { seat, x, y } of marks.slice(0, -1)) {
      const pixels = Math.hypot(x - evader.x, y - evader.y);
      if (this.crowd || !measured || statuses[seat] === "lost") continue;
      lines(pen, [[[x, y], [evader.x, evader.y]]], colours.soft, { alpha: 0.6, dash: [3, 5] });
      if (pixels > 90 && this.axes <= 2) this.#tag(scene, `${number(pixels / scale)} m`, (x + evader.x) / 2, (y + evader.y) / 2);
    }
    for (const { seat, x, y } of lostLast(statuses).map((seat) => marks[seat])) {
      const rival = this.isRival(seat);
      if (rival) disc(pen, x, y, this.radius * scale, { fill: colours.orange, stroke: colours.orange, width: 1, alpha: 0.15 });
      if (this.crowd && !rival && statuses[seat] === "live") {
        pen.fillStyle = colours.blue;
        pen.fillRect(x - 1.5, y - 1.5, 3, 3);
      } else {
        const label = rival ? measured && "E" : !this.crowd && String(seat + 1);
        agent(scene, x, y, !label ? 4 : measured ? 10 : 7, { rival, status: statuses[seat], label });
      }
    }
    return marks;
  }

  #tag({ pen, colours }, words, x, y) {
    pen.fillStyle = colours.field;
    pen.fillRect(x - 22, y - 8, 44, 16);
    text(pen, words, x, y, colours.soft);
  }

  #lens(scene, size, trails, statuses) {
    const { pen, colours, width } = scene;
    const [x, y, scale] = [width - size - 14, size + 12, size / (LENS_RADII * this.radius)];
    const [centreX, centreY] = trails.at(-1).at(-1);
    disc(pen, x, y, size, { fill: colours.card, stroke: colours.line });
    pen.save();
    pen.clip();
    const marks = this.#bodies(scene, trails, statuses, scale, ([px, py]) => [x + (px - centreX) * scale, y - (py - centreY) * scale], false);
    pen.restore();
    const caption = width > 500 ? `capture radius ${number(this.radius)} m` : `radius ${number(this.radius)} m`;
    text(pen, caption, x, y + size + 11, colours.soft, { size: 11 });
    return marks.filter((mark) => Math.hypot(mark.x - x, mark.y - y) < size);
  }
}
