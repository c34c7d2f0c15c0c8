import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.dashboard import WATCH

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running while it is open, so it must be closed before any asyncio test."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a page of a platform. The test fails on an error in the console, or a request to any other server.

    Chromium itself logs each request that fails: `expected` has the words of those that the test brings about.
    `watch` is for `await_playback`.
    """
    errors, pages = [], []

    def open_page(api, path="", expected=(), watch=False, **options):
        page, origin = browser.new_page(**options), f"http://127.0.0.1:{api.port}/"
        page.set_default_timeout(45_000)

        def on_console(message):
            if message.type in ("error", "warning") and not any(words in message.text for words in expected):
                errors.append(message.text)

        page.on("console", on_console)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: request.url.startswith(origin) or errors.append(request.url))
        if watch:
            page.add_init_script(WATCH)
        page.goto(origin + path)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []
