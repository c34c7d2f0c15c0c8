// The shapes that both games draw, in pixels.

const FAMILY = getComputedStyle(document.body).fontFamily;

export const between = (from, to, share) => from + (to - from) * share;

/** Marks in the order in which to draw them, so that no lost agent is hidden. */
export const lostLast = (marks, statuses) =>
  marks.toSorted((a, b) => (statuses[a.seat] === "lost") - (statuses[b.seat] === "lost"));

export function text(pen, words, x, y, colour, { size = 12, align = "center", weight = 400 } = {}) {
  Object.assign(pen, { fillStyle: colour, textAlign: align, font: `${weight} ${size}px ${FAMILY}` });
  pen.fillText(words, x, y);
}

/** Strokes lines through points, [[[x, y], ...], ...], as one path. */
export function lines(pen, paths, colour, { width = 1, alpha = 1, dash = [] } = {}) {
  pen.beginPath();
  for (const points of paths) points.forEach(([x, y], index) => (index ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
  pen.setLineDash(dash);
  pen.stroke();
  pen.setLineDash([]);
  pen.globalAlpha = 1;
}

export function disc(pen, x, y, radius, { fill, stroke, width = 1.5, alpha = 1, diamond = false }) {
  pen.beginPath();
  if (diamond) {
    for (const [dx, dy] of [
      [1, 0],
      [0, 1],
      [-1, 0],
      [0, -1],
    ])
      pen.lineTo(x + 1.25 * radius * dx, y + 1.25 * radius * dy);
    pen.closePath();
  } else {
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, globalAlpha: alpha });
  if (fill) pen.fill();
  pen.globalAlpha = 1;
  if (stroke) pen.stroke();
}

/** A disc, or a diamond for the rival side. One that is late is hollow, and one that is lost is crossed out. */
export function agent({ pen, colours }, x, y, radius, { rival, status, label }) {
  const colour = status === "lost" ? colours.alarm : rival ? colours.orange : colours.blue;
  const solid = status === "live";
  disc(pen, x, y, radius, {
    fill: solid ? colour : colours.card,
    stroke: solid ? colours.card : colour,
    diamond: rival,
  });
  if (status === "lost") {
    const arm = radius * 0.5;
    lines(
      pen,
      [arm, -arm].map((dy) => [
        [x - arm, y - dy],
        [x + arm, y + dy],
      ]),
      colour,
      { width: 2 },
    );
    if (label) {
      Object.assign(pen, { shadowColor: colours.field, shadowBlur: 4 });
      text(pen, `${label} lost`, x, y - radius - 10, colour, { weight: 700 });
      pen.shadowBlur = 0;
    }
  } else if (label && radius >= 6) {
    text(pen, label, x, y + 0.5, solid ? colours.card : colour, { size: Math.round(radius * 1.15), weight: 700 });
  }
}
