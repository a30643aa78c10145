"""What every page promises its reader."""

import re
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, urldefrag

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

# The elements that match a selector, in the page and in every frame of its widgets.
EVERYWHERE = """selector => [
    document.querySelector("article"),
    ...[...document.querySelectorAll(".explore template")].map(template => template.content),
].flatMap(root => [...root.querySelectorAll(selector)])"""

PEAKS = f"""async () => {{
    const decoder = new OfflineAudioContext(1, 1, 16000), peaks = [];
    for (const player of ({EVERYWHERE})("audio, video")) {{
        const file = await fetch((player.querySelector("source") ?? player).getAttribute("src"));
        const samples = (await decoder.decodeAudioData(await file.arrayBuffer())).getChannelData(0);
        peaks.push([player.ariaLabel, samples.reduce((peak, x) => Math.max(peak, Math.abs(x)), 0)]);
    }}
    return peaks;
}}"""

PICTURES = f"""() => Promise.all(({EVERYWHERE})("img").map(async element => {{
    const copy = new Image();
    copy.src = element.getAttribute("src");
    await copy.decode();
    return {{source: copy.src.slice(0, 200), alt: element.alt, width: copy.naturalWidth}};
}}))"""

# Where each link leads, as the browser reads it, in the menus and in the widgets' frames too.
LINKS = f"""() => [...new Set(
    [...document.querySelectorAll("a[href]"), ...({EVERYWHERE})("a[href]")]
        .map(link => new URL(link.getAttribute("href"), document.baseURI).href)
)]"""

CONTROL_ROLES = {
    *("button", "checkbox", "combobox", "DisclosureTriangle", "link"),
    *("radio", "searchbox", "slider", "textbox"),
}
MOST_BYTES = 2_000_000

# MathJax draws an unknown command in red instead of reporting it.
BAD_MATHS = "[data-mjx-error], [data-mml-node=mtext][fill=red], .math:not(:has(mjx-container))"


def is_chapter(name):
    return name[0].isdigit()


@cache
def anchors(file):
    return {tag["id"] for tag in BeautifulSoup(file.read_text("utf-8"), "html.parser")(id=True)}


def controls(widget):
    """One field for each control; of radio buttons, the one that the Tab key reaches."""
    return widget.locator("form").locator(
        "input:not([type=radio]), input[type=radio]:checked, select"
    )


def shown(widget):
    """What a frame shows, less the identifiers that MathJax makes up each time."""
    return widget.locator(".explore-frame").evaluate(
        """frame => [frame.textContent, ...[...frame.querySelectorAll("[src]")].map(e => e.src)]"""
    )


def at_its_end(field):
    return field.evaluate("field => field.value == (field.max ?? field.length - 1)")


def use_keyboard(field):
    if field.get_attribute("type") == "checkbox":
        field.press("Space")
    else:
        field.press("ArrowLeft" if at_its_end(field) else "ArrowRight")


def use_pointer(field):
    kind = field.get_attribute("type")
    if kind == "checkbox":
        field.click()
    elif kind == "radio":
        field.locator("xpath=../..").locator("input:not(:checked)").first.click()
    elif kind == "range":
        box = field.bounding_box()
        x = 2 if at_its_end(field) else box["width"] - 2
        field.click(position={"x": x, "y": box["height"] / 2})
    else:
        field.select_option(index=0 if at_its_end(field) else int(field.input_value()) + 1)


def operate(widget, field, use):
    """Use a control and wait for the frame to be replaced."""
    old = widget.locator(".explore-frame > *").first.element_handle()
    use(field)
    widget.page.wait_for_function("old => !old.isConnected", arg=old)


@pytest.mark.parametrize("screen", ["wide", "phone"])
def test_the_first_load_is_clean_and_light(page, opened, name, record_property):
    sizes = sorted(opened.first_load, reverse=True)
    assert f"{name}.html" in [file for _, file in sizes]
    total = sum(size for size, _ in sizes)
    record_property("bytes", total)
    assert total < MOST_BYTES, f"the largest files are {sizes[:5]}"


def test_links_and_their_anchors_lead_somewhere(page, site, site_url):
    origin = site_url.removesuffix(f"{site.name}/")
    links = [link for link in page.evaluate(LINKS) if link.startswith(origin)]
    assert links

    def works(link):
        address, anchor = map(unquote, urldefrag(link))
        file = site / address.removeprefix(site_url)
        found = address.startswith(site_url) and file.is_file()
        return found and (not anchor or anchor in anchors(file))

    assert [link for link in links if not works(link)] == []


@pytest.mark.parametrize("screen", ["wide", "phone"])
def test_controls_and_links_have_names(page):
    # Chromium's own account of the page is what a screen reader is given.
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    controls = [node for node in tree if node.get("role", {}).get("value") in CONTROL_ROLES]
    assert controls
    assert [node["role"] for node in controls if not node["name"]["value"].strip()] == []


def test_the_tab_key_reaches_each_control(page):
    for widget in page.locator(".explore").all():
        fields = controls(widget).all()
        fields[0].press("Shift+Tab")
        for field in fields:
            page.keyboard.press("Tab")
            expect(field).to_be_focused()


@pytest.mark.parametrize(("screen", "use"), [("wide", use_keyboard), ("phone", use_pointer)])
def test_each_control_changes_its_widget_and_moves_nothing_else(page, name, source, use):
    widgets = page.locator(".explore").all()
    assert len(widgets) >= len(re.findall(r"^explore\(", source, re.MULTILINE))
    assert len(widgets) >= 2 or not is_chapter(name)
    for number, widget in enumerate(widgets, 1):
        expect(widget.locator(".explore-frame")).to_have_attribute("style", re.compile("height"))
        assert controls(widget).count() > 0
        for field in controls(widget).all():
            expect(field).to_have_accessible_name(re.compile(r"\w"))
            which = f"{field.get_attribute('name')} of widget {number}"
            before, height = shown(widget), widget.bounding_box()["height"]
            operate(widget, field, use)
            assert shown(widget) != before, f"{which} changes nothing"
            assert widget.bounding_box()["height"] == pytest.approx(height, abs=1), which
            expect(widget.locator(BAD_MATHS)).to_have_count(0)


def test_each_player_has_a_label_and_an_unclipped_sound(page, name):
    peaks = page.evaluate(PEAKS)
    assert peaks or not is_chapter(name)
    assert [(label, peak) for label, peak in peaks if not (label and 1e-3 < peak < 1)] == []


def test_players_start_and_stop_by_keyboard(page, name):
    videos = page.locator("article video").all()
    assert videos or not name.endswith("who-spoke-when")
    # One function makes every audio player, so the first stands for the rest.
    for player in [*page.locator("article audio").all()[:1], *videos]:
        player.evaluate("player => { player.loop = true }")
        player.press("Space")
        page.wait_for_function("player => player.currentTime > 0", arg=player.element_handle())
        assert player.evaluate("player => player.videoWidth !== 0"), "a video has no picture"
        player.press("Space")
        expect(player).to_have_js_property("paused", True)


def test_folds_close_and_open_by_keyboard(page, name):
    code = page.locator("article details:has(> summary + .cell_input)").all()
    solutions = page.locator("article .admonition.solution").all()
    assert (code and solutions) or not is_chapter(name)
    for fold in [*code[:1], *solutions[:1]]:
        handle = fold.locator("> summary, > .admonition-title button")
        states = []
        for _ in range(4):  # two would do, but on a busy machine one may have no effect
            handle.press("Enter")
            page.wait_for_timeout(100)
            states.append(fold.locator("> :last-child").is_visible())
        assert {(True, False), (False, True)} <= set(pairwise([True, *states]))
        if not states[-1]:
            handle.press("Enter")


def test_a_sound_stops_when_its_frame_goes(page):
    widgets = page.locator(".explore:has(.explore-frame audio)").all()
    if not widgets:
        pytest.skip("no widget here has a player")
    for widget in widgets:
        player = widget.locator(".explore-frame audio").first.element_handle()
        # A browser plays nothing until the reader has touched the page.
        widget.locator(".explore-frame").click(position={"x": 1, "y": 1})
        player.evaluate("player => { player.loop = true; return player.play() }")
        assert not player.evaluate("player => player.paused")
        operate(widget, controls(widget).first, use_keyboard)
        assert player.evaluate("player => player.paused")


def test_pictures_load_and_are_described(page, name):
    pictures = page.evaluate(PICTURES)
    assert pictures or not is_chapter(name)
    for picture in pictures:
        assert picture["width"] > 0
        # Sphinx gives a figure that lacks `caption(...)` its file name as alt text.
        assert picture["alt"].strip() and "_images/" not in picture["alt"], picture["source"]


def test_media_are_not_embedded(page):
    assert page.evaluate(f"({EVERYWHERE})('[src^=\"data:\"]').length") == 0


def test_equations_render(page, name, source):
    if is_chapter(name) or "$$" in source:
        assert page.locator("article mjx-container svg").count() > 0
    assert page.locator("article").locator(BAD_MATHS).all_text_contents() == []


@pytest.mark.parametrize("screen", ["wide", "phone"])
def test_nothing_overflows_sideways(page):
    # The theme clips what sticks out of the article, so the window alone would not show it.
    for selector in ("html", ".bd-article-container", "article"):
        excess = page.locator(selector).evaluate("box => box.scrollWidth - box.clientWidth")
        assert excess <= 1, f"{selector} is {excess} px too narrow for its content"


@pytest.mark.parametrize("screen", ["phone"])
def test_the_menu_opens_and_closes_on_a_phone(page):
    link = page.locator(".bd-docs-nav a").first
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    expect(link).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(link).not_to_be_in_viewport()
