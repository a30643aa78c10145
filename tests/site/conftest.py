"""Serves the built site from a sub-path, as GitHub Pages does, and opens its pages in Chromium."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
SITE = Path(os.environ.get("BOOK_SITE", ROOT / "_build/html")).resolve()
SCREENS = {"wide": {"width": 1280, "height": 900}, "phone": {"width": 360, "height": 740}}


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        # Testing the whole book starts from its sources, so that a page left unbuilt fails.
        pages = SITE.glob("book/*.html") if "BOOK_SITE" in os.environ else ROOT.glob("book/*.md")
        names = sorted(page.stem for page in pages)
        assert names, f"{SITE} has no pages: build them first"
        metafunc.parametrize("name", names)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site_url():
    handler = partial(QuietHandler, directory=SITE.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "the site's tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def screen():
    return "wide"


@pytest.fixture
def page(browser, site_url, name, screen):
    """The open page. Whatever a test does there, the console stays clean and requests stay home."""
    problems = []

    def refuse(route):
        problems.append(f"a request left the site: {route.request.url}")
        route.abort()

    def note(message):
        if message.type in ("error", "warning"):
            problems.append(f"console: {message.text} ({message.location['url']})")

    page = browser.new_page(viewport=SCREENS[screen])
    page.set_default_timeout(15_000)
    page.route(lambda url: not url.startswith(site_url), refuse)
    page.on("console", note)
    page.on("pageerror", lambda error: problems.append(f"script: {error}"))
    page.goto(f"{site_url}book/{name}.html")
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true")
    for button in page.locator(".admonition.toggle-hidden .admonition-title").element_handles():
        button.dispatch_event("click")
    yield page
    page.close()
    assert not problems


@pytest.fixture
def source(name):
    return (ROOT / "book" / f"{name}.md").read_text("utf-8")
