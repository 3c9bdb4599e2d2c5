"""Drive the page in headless Chromium."""

import re

import numpy as np
import pytest

from rast_ref import RST, Affine, Bounded, Gaussian, Points, explain
from rast_ref.explain.example import FAMILY, REFERENCE, SCENE
from rast_ref.search.trace import Queued

DESKTOP, PHONE = {"width": 1366, "height": 768}, {"width": 320, "height": 740}
SKIM = """frames.map((_, k) => k)
    .filter((k) => k % Math.ceil(frames.length / 15) === 0 || k > frames.length - 4)
    .map((k) => (go(k), document.body.innerText))"""


@pytest.fixture
def show(browser, tmp_path):
    """Open a recording's page. The test fails if the page logs anything, throws, or asks for another file."""
    tab, faults, path = browser.new_page(), [], tmp_path / "page.html"
    tab.set_default_timeout(120_000)
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", faults.append)
    tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def show(recording, viewport=DESKTOP, **options):
        explain.write_page(recording, path, **options)
        tab.set_viewport_size(viewport)
        tab.goto(path.as_uri())
        return tab

    yield show
    tab.close()
    assert not faults


def position(tab):
    return int(tab.input_value("#scrub"))


def picture(tab, name):
    return tab.eval_on_selector(name, "canvas => canvas.toDataURL()")


def colour_at(tab, x, y):
    """Name the colour that the picture of the boxes has at a pair of parameters."""
    read = """([x, y]) => {
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.drawImage(byId("space"), -Math.floor(plots.space.x(x)), -Math.floor(plots.space.y(y)));
        return [...pen.getImageData(0, 0, 1, 1).data];
    }"""
    red, green, blue, _ = tab.evaluate(read, [x, y])
    return "grey" if red == green == blue else "blue" if blue > red else "orange"


def on_screen(tab, canvas, xy):
    tab.locator(f"#{canvas}").evaluate("canvas => canvas.scrollIntoView({block: 'end'})")
    corner = tab.locator(f"#{canvas}").bounding_box()
    x, y = tab.evaluate("([id, [x, y]]) => [plots[id].x(x), plots[id].y(y)]", [canvas, xy])
    return corner["x"] + x, corner["y"] + y


def answer(tab):
    """Read (tx, ty, score) from the last step's text."""
    said = re.search(r"\(tx (\S+), ty (\S+)\), which scores (\d+)", tab.inner_text("#narration"))
    return tuple(map(float, said.groups()))


def test_it_steps_plays_and_scrubs_by_keyboard_and_mouse(show):
    tab, steps = show(explain.demo()), []
    for _ in range(7):
        steps.append(tab.inner_text("#steps [aria-current] b"))
        tab.keyboard.press("ArrowRight")
    assert "".join(steps) == "1234553" and tab.is_hidden("#thinned")
    tab.keyboard.press("ArrowLeft")
    assert position(tab) == 6
    tab.keyboard.press("End")
    last = position(tab)
    for button, expected in ("#back", last - 1), ("#first", 0), ("#next", 1), ("#last", last):
        tab.click(button)
        assert position(tab) == expected
    tab.click("#scrub")
    assert abs(position(tab) - last / 2) <= 1
    tab.reload()
    assert abs(position(tab) - last / 2) <= 1


def test_playing_allows_time_to_read(show):
    tab = show(explain.demo())
    tab.clock.install()
    tab.clock.pause_at("2100-01-01")
    tab.click("#play")
    words = len(tab.inner_text("#narration").split())
    tab.clock.run_for(words * 250)  # 240 words a minute
    assert position(tab) == 1
    tab.clock.run_for(words * 100)
    assert position(tab) == 2


def test_the_keys_work_whatever_was_clicked_last(show):
    tab = show(explain.demo())
    for control in "#next", "#zoom", "#move", "#speed":
        tab.click(control)
        tab.keyboard.press("Escape")  # closes a menu
        settings = tab.is_checked("#zoom"), tab.input_value("#speed")
        for label in "Pause", "Play":
            tab.keyboard.press("Space")
            assert tab.inner_text("#play") == label
        before = position(tab)
        tab.keyboard.press("ArrowRight")
        assert position(tab) == before + 1 and settings == (tab.is_checked("#zoom"), tab.input_value("#speed"))
    tab.focus("#play")
    tab.keyboard.press("Tab")  # reaches the next button, which then keeps the space bar
    tab.keyboard.press("Space")
    assert (position(tab), tab.inner_text("#play")) == (before + 2, "Play")


def test_the_text_agrees_with_the_drawing(show):
    tab, ranges, halves = show(explain.demo()), {1: {"tx": (0, 16), "ty": (0, 16)}}, 0
    pattern = r"Box (\d+) is the (\w+) half of box (\d+) \((t.) (\S+) to (\S+)\)"

    def inside(number):  # near the corner furthest from the box's name and from the star
        return [low + 0.85 * (high - low) for low, high in ranges[number].values()]

    for text in (
        tab.evaluate("k => (go(k), byId('narration').innerText)", k) for k in range(tab.evaluate("frames.length"))
    ):
        if said := re.match(pattern, text):
            number, parent, side, ends = int(said[1]), int(said[3]), said[4], (float(said[5]), float(said[6]))
            ranges[number], halves = ranges[parent] | {side: ends}, halves + 1
            (left, right), (top, bottom) = ranges[number].values()
            assert colour_at(tab, *inside(number)) == ("grey" if "dropped" in text else "blue")
            # The half has the side of its parent that it is named for, and the outline is drawn there.
            edge = {"left": (left, 0), "right": (right, 0), "top": (top, 1), "bottom": (bottom, 1)}[said[2]]
            assert edge[0] in ranges[parent][side] and side == ("tx", "ty")[edge[1]]
            assert colour_at(tab, *np.where(np.arange(2) == edge[1], edge[0], inside(number)).tolist()) == "orange"
            assert f"Its {tab.inner_text('#bound').replace(' ', ' is ')}," in text
            assert tab.inner_text("#bound") == f"bound {tab.locator('#lists td:nth-child(3)', has_text='✓').count()}"
        if "is taken from the queue" in text:  # boxes that can no longer win are still drawn as waiting
            queued = tab.locator("#queue td:first-child").all_inner_texts()
            assert all(colour_at(tab, *inside(int(number))) == "blue" for number in queued)
        if said := re.match(r"Stop: .* box (\d+) cannot", text):
            assert "dropped" in text and colour_at(tab, *inside(int(said[1]))) == "grey"
    assert halves == explain.demo().match.boxes - 1
    assert answer(tab)[2] == 3 and colour_at(tab, *answer(tab)[:2]) == "orange"
    assert tab.evaluate("plots.space.y(0) < plots.space.y(16) && plots.space.x(0) < plots.space.x(16)")


def test_the_answer_of_a_turning_search_is_where_the_star_is(show, recording):
    tab = show(recording)
    tab.keyboard.press("End")
    said = re.search(r"tx (\S+), ty (\S+),", tab.inner_text("#narration"))
    assert colour_at(tab, float(said[1]), float(said[2])) == "orange"


def test_a_student_can_drag_add_and_remove_points_and_change_the_tolerance(show):
    tab = show(explain.demo())
    tab.mouse.move(*on_screen(tab, "scene", (16, 23)))
    tab.mouse.down()
    tab.mouse.move(*on_screen(tab, "scene", (19, 13)), steps=3)  # where the best shift puts d
    tab.mouse.up()
    assert answer(tab)[2] == 4
    tab.select_option("#label", "e")
    for canvas, xy in ("reference", (4, 3)), ("scene", (15, 8)):
        tab.mouse.click(*on_screen(tab, canvas, xy))
    assert answer(tab)[2] == 5
    tab.check("#remove")
    tab.mouse.click(*on_screen(tab, "scene", (11, 5)))
    assert answer(tab)[2] == 4
    tab.fill("#tolerance", "0.2")
    assert answer(tab)[2] == 2 and "tolerance, 0.2," in tab.inner_text("#about-score")
    tab.reload()
    assert answer(tab)[2] == 2 and tab.input_value("#tolerance") == "0.2"
    tab.check("#turn")
    assert "angle" in tab.inner_text("#narration") and tab.is_visible("#across")
    tab.click("#reset")
    tab.keyboard.press("End")
    assert answer(tab)[2] == 3


@pytest.mark.parametrize("seed", range(3))
def test_the_pages_own_search_tells_the_same_story_as_the_textbook_loop(show, data_of, seed):
    rng = np.random.default_rng(seed)
    scene, tolerance = Points(SCENE.xy + seed * rng.integers(-1, 2, (8, 2)), SCENE.labels), [1.5, 1.2, 2.3][seed]
    expected = data_of(explain.page(explain.record(REFERENCE, scene, FAMILY, Bounded(tolerance))))
    search = "([xy, tolerance]) => (edit((p) => Object.assign(p, {tolerance}, {scene: {...p.scene, xy}})), story)"
    told = show(explain.demo()).evaluate(search, [scene.xy.tolist(), tolerance])
    for number, view in told["views"].items():  # a recording's regions are rounded
        assert np.allclose(view.pop("regions"), expected["views"][number].pop("regions"), atol=0.01)
    for part in "frames", "boxes", "views", "history":
        assert told[part] == expected[part]
    assert all(told["result"][key] == expected["result"][key] for key in ("status", "score", "upperBound", "place"))


def test_a_finger_drags_a_point_without_scrolling(show):
    tab = show(explain.demo(), PHONE)
    session = tab.context.new_cdp_session(tab)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    path = np.linspace(on_screen(tab, "scene", (16, 23)), on_screen(tab, "scene", (19, 13)), 4).tolist()
    for kind, (x, y) in zip(["touchStart"] + ["touchMove"] * 3, path, strict=True):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert answer(tab)[2] == 4


def test_it_shows_the_searchs_numbers(show, recording):
    tab = show(recording)
    assert "too long to show whole" in tab.inner_text("#thinned") and tab.is_hidden("#experiment")
    moments = [moment for each in recording.rounds for moment in each.moments]
    queued = [at for at, moment in enumerate(moments) if isinstance(moment.event, Queued)]
    for at in queued[:: len(queued) // 4]:
        moment, node = moments[at], moments[at].event.node
        tab.fill("#scrub", str(at + 1))  # the first event is two steps
        texts = [tab.inner_text(name).replace(",", "") for name in ("#upper", "#best", "#count", "#waiting")]
        assert list(map(float, texts)) == [moment.upper_bound, moment.event.best, moment.boxes, moment.waiting]
        assert f"Its bound is {node.bound:g}" in tab.inner_text("#narration")
        assert tab.locator("#queue td:first-child").all_inner_texts() == [f"{number:,}" for number in moment.head]
        assert tab.locator("#lists td:nth-child(3)", has_text="✓").count() == len(set(node.matchlist[:, 0]))
        drawn = tab.evaluate(f"boxes.get({node.number}).ends")
        assert np.allclose(drawn, np.array(list(node.ranges.values())) * [[1], [1], [180 / np.pi], [1]])


def test_the_views_can_be_changed(show, recording):
    tab = show(recording)
    tab.keyboard.press("PageDown")
    seen = {picture(tab, "#space")}
    tab.select_option("#across", label="angle")
    seen.add(picture(tab, "#space"))
    tab.check("#zoom")
    assert len(seen | {picture(tab, "#space")}) == 3
    scene = picture(tab, "#scene")
    tab.hover("#lists tbody tr")
    assert picture(tab, "#scene") != scene


def test_names_stay_text_and_fit_a_phone(show):
    name = '</script><!--<img src=x onerror="alert(1)">$data'
    points = Points([(0, 0), (5, 0)], [name, "é" * 500])
    tab = show(explain.record(points, points, RST(scale=1), Bounded(1)), PHONE, title=name * 3)
    assert tab.title() == tab.inner_text("h1") == name * 3 and name in tab.inner_text("#lists")
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_nothing_is_cut_off_on_a_phone(show, recording):
    clipped = "[...document.querySelectorAll('html, section, td, .scroll')].some((e) => e.scrollWidth > e.clientWidth)"
    for each in explain.demo(), recording:
        tab = show(each, PHONE)
        for key in "PageDown", "PageDown", "End":
            tab.keyboard.press(key)
            assert not tab.evaluate(clipped)


def test_photographs_get_an_overlay_with_optional_dots_and_no_codes(show):
    points, image = Points([(3, 3), (15, 8), (9, 16)], 2**32 + np.arange(3)), (np.eye(20), np.eye(3))
    tab = show(explain.record(points, points, RST(angle=0, scale=1), Bounded(1)), backdrops=(image, image))
    tab.wait_for_function("() => document.getElementById('overlay').width > 1000")
    plain = picture(tab, "#overlay")
    tab.check("#dots")
    assert picture(tab, "#overlay") != plain and "42949" not in tab.inner_text("body").replace(",", "")


@pytest.mark.parametrize(
    "family, quality, options, ending",
    [
        (RST(angle=0, scale=1), Bounded(1), {"accuracy": 0.1}, "too small to split"),
        (RST(tx=(-3, 3), ty=(-3, 3), scale=1), Gaussian(1), {"count": "distinct"}, "optimal"),
        (RST(tx=0, ty=0, angle=0), Bounded(2), {"min_score": 2}, "optimal"),
        (RST(scale=1), Bounded(0.1), {"min_score": 2}, "no bound reaches 2"),
        (Affine(), Bounded(0.01), {"max_boxes": 1}, "A limit stopped"),
    ],
)
def test_every_kind_of_search_can_be_played(show, family, quality, options, ending):
    recording = explain.record([(0, 0), (10, 0)], [(0, 0), (11.2, 1.61)], family, quality, **options)
    image = np.eye(20), np.eye(3)
    texts = show(recording, backdrops=(image, image)).evaluate(SKIM)
    assert ending in texts[-1]
    assert not any(word in text for text in texts for word in ("undefined", "NaN", "null", "Infinity"))
