"""Reading the dashboard as a user does: by its pixels and its words."""

import io
import re

import numpy as np
from PIL import Image

from support import until

# The median of the pixels that have the rival side's colour.
_FIND_RIVAL = """canvas => {
  const hex = getComputedStyle(canvas).getPropertyValue("--orange");
  const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length; at += 4) {
    const place = [(at / 4) % canvas.width, at / 4 / canvas.width];
    if (wanted.every((value, part) => data[at + part] === value)) found.push(place);
  }
  const sorted = (axis) => found.map((point) => point[axis]).sort((a, b) => a - b);
  return found.length > 50 ? { x: sorted(0)[found.length >> 1], y: sorted(1)[found.length >> 1] } : null;
}"""


def picture(page):
    return page.locator("canvas").first.evaluate("canvas => canvas.toDataURL()")


def await_motion(page):
    """Return once the canvas has shown three different pictures."""
    seen = set()
    until(lambda: seen.add(picture(page)) or len(seen) >= 3)


def find_evader(page):
    return until(lambda: page.locator("canvas").evaluate(_FIND_RIVAL))


def status_of(page, agent):
    return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=agent, exact=True)).locator(".status")


def clock(page):
    return float(re.match(r"[\d.]+", page.locator(".clock").inner_text() or "0")[0])


def brightness(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L")).mean() / 255
