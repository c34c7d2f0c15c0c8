// Draws the pursuit arena: its obstacles and target, the graph, trails and the assignment, with two insets.

import { number, whole } from "../format.js";
import { agent, arrow, box, disc, graph, isExcluded, lerp, lines, lostLast, text } from "./canvas.js";
import { Plane } from "./plane.js";
import { pursuitPanels } from "./pursuit-panels.js";

const FEW = 12; // a larger side is drawn as dots with short tails
const INSET_RADII = 6; // how many capture radii the inset shows around the evader

const counted = (count, one, noun) => (count === 1 ? one : `${whole(count)} ${noun}s`);

export class Pursuit {
  showsPast = true;
  #plane = new Plane();
  #distances = new WeakMap();
  #captures = new Map(); // by seat: the earliest frame so far in which that evader is captured

  constructor(run) {
    const { scenario, header, agents } = (this.run = run);
    this.seats = [...agents.keys()];
    this.count = agents.findIndex(({ id }) => id.startsWith("evader"));
    this.evaders = this.seats.slice(this.count);
    this.axes = scenario.dynamics.position;
    this.radius = scenario.capture_radius;
    this.swarm = Math.max(this.count, this.evaders.length) > FEW;
    this.trail = this.swarm ? 0.12 : 10;
    const columns = new Map(header.state_columns.map((name, index) => [name, index]));
    this.bodySize = header.state_columns.filter((name) => name.startsWith(`${agents[0].id}.`)).length;
    this.headings = agents.map(({ id }) => columns.get(`${id}.heading`) % this.bodySize); // NaN with none
    this.panels = pursuitPanels(run);
    const [team, rivals] = [
      counted(this.count, "A pursuer", "pursuer"),
      counted(this.evaders.length, "an evader", "evader"),
    ];
    const s = this.count === 1 ? "s" : "";
    const learns = scenario.learner.method === "none" ? "" : " while the platform works out the play for both sides";
    this.about = `${team} ${scenario.target ? `guard${s} a target against` : `chase${s}`} ${rivals}${learns}.`;
  }

  get settling() {
    return this.#plane.settling;
  }

  isRival = (seat) => seat >= this.count;

  #isCaptured = ({ state }, seat) => state.captors?.[seat - this.count] >= 0;

  /** The evader that a pursuer is after. Before its first assignment, or when it is lost, it has none. */
  #quarry = ({ state }, seat) =>
    this.evaders.length === 1 ? this.count : state.assignment[seat] >= 0 ? state.assignment[seat] : undefined;

  #distance({ state }, a, b) {
    let square = 0;
    for (let axis = 0; axis < this.axes; axis++) square += (state.bodies[a][axis] - state.bodies[b][axis]) ** 2;
    return Math.sqrt(square);
  }

  /** Each pursuer's distance from the nearest evader that is at large, or from the nearest of all if none is. */
  distances(frame) {
    if (!this.#distances.has(frame)) {
      const free = this.evaders.filter((seat) => !this.#isCaptured(frame, seat));
      const nearest = (seat) =>
        Math.min(...(free.length ? free : this.evaders).map((evader) => this.#distance(frame, seat, evader)));
      this.#distances.set(frame, this.seats.slice(0, this.count).map(nearest));
    }
    return this.#distances.get(frame);
  }

  /** [time, value] along the run, where `pick` takes the pursuers' distances. */
  curve = (pick) =>
    this.run.frames.overview.map((frame) => [frame.tick * this.run.info.dt, pick(this.distances(frame))]);

  progress = () => ({ title: "Nearest pursuer, m", log: true, points: this.curve((all) => Math.min(...all)) });

  readout(frame) {
    const all = this.distances(frame);
    const [nearest, captured] = [Math.min(...all), this.evaders.filter((seat) => this.#isCaptured(frame, seat))];
    const score = this.evaders.length > 1 ? `${captured.length} of ${this.evaders.length} captured · ` : "";
    return `${score}Nearest: pursuer-${all.indexOf(nearest) + 1}, ${number(nearest)} m`;
  }

  edges = (frame) => this.run.graph.at(frame.tick, (a, b) => this.#distance(frame, a, b));

  draw(scene, moment, given) {
    const [{ width, height }, { before }, plane] = [scene, moment, this.#plane];
    const { target, obstacles = [] } = this.run.scenario;
    const statuses = given.map((status, seat) => (this.#isCaptured(before, seat) ? "captured" : status));
    const trails = this.seats.map((seat) => this.#trail(moment, seat));
    const playing = ({ edge }) => edge.every((seat) => statuses[seat] !== "captured");
    const edges = this.edges(before).edges.filter(playing);
    const magnifies = this.radius > 0 && this.evaders.length === 1;
    const charts = !this.swarm && this.seats.length <= FEW + 1 && this.run.graph.isShown();
    const inset = magnifies || charts ? Math.min(80, width / 9, height / 6) : 0;
    const fixtures = [
      ...(target ? [this.#place(target)] : []),
      ...obstacles.flatMap(({ centre: [x, y], radius }) => box(x - radius, y - radius, x + radius, y + radius)),
    ];
    const shown = [...(this.swarm ? trails.map((trail) => trail.at(-1)) : trails.flat()), ...fixtures];
    plane.follow({ ...scene, width: width - 2 * inset }, shown, Math.max(4 * this.radius, 0.05));
    plane.draw(scene);
    this.#room(scene, plane);
    const marks = trails.map((trail, seat) => this.#mark(before, seat, trail, plane.toPixels));
    if (this.swarm && edges.length) for (const mark of marks) mark.reach = 8; // or no edge could be clicked
    const clickable = [marks, graph(scene, edges, marks, this.swarm)];
    this.#trails(scene, marks);
    if (!this.swarm || this.evaders.length > 1) this.#assignment(scene, before, marks, statuses);
    this.#bodies(scene, marks, statuses, plane.scale, 10);
    if (magnifies && this.radius * plane.scale < 12)
      clickable.push(this.#inset(scene, inset, before, trails, statuses));
    if (charts) clickable.push(this.#diagram(scene, inset, edges, statuses));
    return clickable.flat();
  }

  #place = (body) => [body[0], this.axes > 1 ? body[1] : 0];

  /** A body's recent path up to now. That of a captured evader ends at its capture, where it rests. */
  #trail({ before, after, share, past }, seat) {
    const place = (frame) => this.#place(frame.state.bodies[seat]);
    const frames = this.swarm ? past.slice(0, 1) : past;
    if (!this.#isCaptured(before, seat)) {
      const next = place(after);
      return [...frames.map(place), place(before).map((at, axis) => lerp(at, next[axis], share))];
    }
    const captured = (frame) => this.#isCaptured(frame, seat);
    const known = [this.#captures.get(seat), this.run.frames.overview.find(captured), past.find(captured)];
    const first = known.reduce((best, frame) => (frame?.tick < best.tick ? frame : best), before);
    this.#captures.set(seat, first);
    return [...frames.filter(({ tick }) => tick < first.tick).map(place), place(first)];
  }

  #mark({ state }, seat, trail, toPixels) {
    const path = trail.map(toPixels);
    return { seat, path, x: path.at(-1)[0], y: path.at(-1)[1], facing: -state.bodies[seat][this.headings[seat]] };
  }

  /** Walls, obstacles and the target. */
  #room({ ctx, colours }, { scale, toPixels }) {
    const { bounds, obstacles = [], target } = this.run.scenario;
    const [x, y = x / 10] = bounds ?? [];
    if (x) lines(ctx, [box(-x, -y, x, y).map(toPixels)], colours.soft, { width: 2 });
    for (const { centre, radius } of obstacles)
      disc(ctx, ...toPixels(centre), radius * scale, { fill: colours.soft, stroke: colours.soft, alpha: 0.3 });
    if (!target) return;
    const [[across, down], size] = [toPixels(this.#place(target)), Math.max(9, this.radius * scale)];
    disc(ctx, across, down, size, { stroke: colours.purple, width: 2 });
    disc(ctx, across, down, 3, { fill: colours.purple });
    text(ctx, "target", across + size + 5, down, colours.purple, { weight: 700, align: "left" });
  }

  /** A swarm's are hairlines, which cost least to draw. */
  #trails({ ctx, colours }, marks) {
    const paths = (rival) => marks.filter(({ seat }) => this.isRival(seat) === rival).map(({ path }) => path);
    const look = this.swarm ? { width: 1 / devicePixelRatio, alpha: 0.4 } : { width: 2, alpha: 0.5 };
    lines(ctx, paths(false), colours.blue, look);
    lines(ctx, paths(true), colours.orange, { width: 2.5, alpha: 0.7 });
  }

  /** An arrow from each pursuer to its evader, with its length if that lies in the plane and there is room. */
  #assignment({ ctx, colours }, frame, marks, statuses) {
    for (const { seat, x, y } of marks.slice(0, this.count)) {
      const evader = marks[this.#quarry(frame, seat)];
      if (!evader || isExcluded(statuses[seat]) || statuses[evader.seat] === "captured") continue;
      arrow(ctx, [x, y], [evader.x, evader.y], this.swarm ? 6 : 16, colours.soft);
      const pixels = Math.hypot(x - evader.x, y - evader.y);
      if (pixels < 90 || this.axes > 2 || this.evaders.length > 1 || this.run.scenario.obstacles?.length) continue;
      const [across, down] = [lerp(x, evader.x, 0.35), lerp(y, evader.y, 0.35)]; // the middle is for a cut's cross
      ctx.fillStyle = colours.field;
      ctx.fillRect(across - 22, down - 8, 44, 16);
      text(ctx, `${number(pixels / this.#plane.scale)} m`, across, down, colours.soft);
    }
  }

  #bodies(scene, marks, statuses, scale, size) {
    const { ctx, colours } = scene;
    const isDot = ({ seat }) => this.swarm && !this.isRival(seat) && statuses[seat] === "live";
    const reach = { fill: colours.orange, stroke: colours.orange, width: 1, alpha: 0.15 };
    ctx.fillStyle = colours.blue;
    for (const { x, y } of marks.filter(isDot)) ctx.fillRect(x - 1.5, y - 1.5, 3, 3);
    for (const { seat, x, y } of marks)
      if (this.isRival(seat) && statuses[seat] !== "captured") disc(ctx, x, y, this.radius * scale, reach);
    const bodies = marks.filter((mark) => !isDot(mark));
    for (const { seat, x, y, facing } of lostLast(bodies, statuses)) {
      const [rival, label] = [this.isRival(seat), !(size < 8 && this.isRival(seat)) && this.#label(seat)];
      agent(scene, x, y, label ? size : 4, { rival, status: statuses[seat], label, facing });
    }
  }

  #label(seat) {
    if (this.isRival(seat) && this.evaders.length === 1) return "E";
    return !this.swarm && String(seat + 1 - (this.isRival(seat) ? this.count : 0));
  }

  /** The graph with its agents on a circle, since in the arena they soon crowd together and hide their edges. */
  #diagram(scene, size, edges, statuses) {
    const { ctx, colours, width, height } = scene;
    const [x, y, radius] = [width - size - 14, height - size - 22, Math.min(8, size / 7)];
    const marks = this.seats.map((seat) => {
      const [angle, out] = [(2 * Math.PI * (seat + 1)) / this.seats.length, size - 1.8 * radius];
      return { seat, x: x + out * Math.sin(angle), y: y - out * Math.cos(angle), reach: 1.4 * radius };
    });
    disc(ctx, x, y, size, { fill: colours.card, stroke: colours.line });
    text(ctx, "graph", x, y - size - 9, colours.soft, { size: 11 });
    const drawn = graph(scene, edges, marks, false);
    for (const { seat, x, y } of marks) {
      const label = !isExcluded(statuses[seat]) && this.#label(seat);
      agent(scene, x, y, radius, { rival: this.isRival(seat), status: statuses[seat], label });
    }
    return [...marks, ...drawn];
  }

  #inset(scene, size, frame, trails, statuses) {
    const { ctx, colours, width } = scene;
    const [x, y, scale] = [width - size - 14, size + 12, size / (INSET_RADII * this.radius)];
    const centre = trails.at(-1).at(-1);
    const toPixels = (point) => [x + (point[0] - centre[0]) * scale, y - (point[1] - centre[1]) * scale];
    const near = ([across, up]) => Math.hypot(across - centre[0], up - centre[1]) * scale < size;
    const marks = trails.flatMap((trail, seat) => (near(trail.at(-1)) ? this.#mark(frame, seat, trail, toPixels) : []));
    disc(ctx, x, y, size, { fill: colours.card, stroke: colours.line });
    ctx.save();
    ctx.clip();
    this.#room(scene, { scale, toPixels });
    this.#trails(scene, marks);
    this.#bodies(scene, marks, statuses, scale, 7);
    ctx.restore();
    const caption = `${width > 500 ? "capture " : ""}radius ${number(this.radius)} m`;
    text(ctx, caption, x, y + size + 11, colours.soft, { size: 11 });
    return marks;
  }
}
