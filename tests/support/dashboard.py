"""Reading the dashboard as a user does: by its pixels and its words."""

import base64
import io
import re

import numpy as np
from PIL import Image, ImageColor

from support import until

# Looks at every animation frame from the page's start. A canvas has no width of its own until it is drawn on.
WATCH = """{
  const seen = (window.picturesSeen = new Set());
  const look = () => {
    const canvas = document.querySelector("canvas");
    if (canvas?.hasAttribute("width")) seen.add(canvas.toDataURL());
    if (seen.size < 3) requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
}"""

IS_STILL = """async (canvas) => {
  const seen = new Set();
  for (let frame = 0; frame < 3; frame++) {
    await new Promise(requestAnimationFrame);
    seen.add(canvas.toDataURL());
  }
  return canvas.hasAttribute("width") && seen.size === 1;
}"""


def picture(page):
    return page.locator("canvas").first.evaluate("canvas => canvas.toDataURL()")


def await_motion(page):
    """Return once a live run has shown three more different pictures. A replay may be over: see `await_playback`."""
    seen = set()
    until(lambda: seen.add(picture(page)) or len(seen) >= 3)


def await_playback(page):
    """Return once a replay has shown three different pictures by itself, on a page visited with `watch=True`.

    The page counts them, and one frame plays at most half a second, so none is missed however late the test asks.
    """
    until(lambda: page.evaluate("picturesSeen.size") >= 3)


def is_still(page):
    """Whether the view has eased to a halt: three animation frames in a row show the same picture."""
    return page.locator("canvas").evaluate(IS_STILL)


def pixels(page, colour, alpha=1.0):
    """The (x, y) of each pixel of the canvas that has one of the page's colours, laid over that of the arena."""
    read = "(canvas, name) => getComputedStyle(canvas).getPropertyValue(`--${name}`)"
    top, below = (ImageColor.getrgb(page.locator("canvas").evaluate(read, name)) for name in (colour, "field"))
    image = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture(page).partition(",")[2]))).convert("RGB"))
    wanted = alpha * np.array(top) + (1 - alpha) * np.array(below)
    return np.argwhere((np.abs(image - wanted) < 2).all(axis=2))[:, ::-1]


def find(page, colour, alpha=1.0, least=50, inset=False):
    """The median of a colour's pixels once there are enough: in the arena, or among the insets at its right."""
    border = page.locator("canvas").bounding_box()["width"] - 175

    def found():
        own = [pixel for pixel in pixels(page, colour, alpha) if (pixel[0] > border) == inset]
        return len(own) > least and own

    return dict(zip("xy", np.median(until(found), axis=0).tolist(), strict=True))


def status_of(page, agent):
    return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=agent, exact=True)).locator(".status")


def estimates_of(page, agent):
    """The cells of its delay, gain, lag and drift."""
    rows = page.get_by_role("group", name="Estimates").get_by_role("row")
    return rows.filter(has=page.get_by_role("rowheader", name=agent, exact=True)).locator("td")


def clock(page):
    return float(re.match(r"[\d.]+", page.locator(".clock").inner_text() or "0")[0])


def brightness(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L")).mean() / 255
