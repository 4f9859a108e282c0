"""The timeline, used with mouse and keys."""

import re

import pytest
from events import event, meta, span
from families import FAMILIES, FTRACE
from playwright.sync_api import expect

TRACE = [
    meta("thread_name", name="Main"),
    meta("thread_name", tid=2, name="Worker"),
    span("frame", 0, 1000, args={"level": "castle", "big": 2**63 + 1}),
    span("update", 100, 300),
    span("speck", 500, 2),
    span("job", 600, 300, tid=2),
    event("s", "hand-over", 200, id=1),
    event("f", "hand-over", 650, id=1, tid=2, bp="e"),
]
BLANK = {(0, 0, 0, 0)}


def is_reddish(colours):
    return any(red > 180 and green < 110 and alpha > 60 for red, green, _, alpha in colours)


def test_slices_are_drawn_at_their_times_and_nested(view):
    viewer = view(TRACE)
    drawn = viewer.drawn()
    assert set(drawn) == {"frame", "update", "job"}
    assert drawn["frame"][1] < drawn["update"][1] < drawn["job"][1]
    assert drawn["job"][0] == pytest.approx(viewer.x_at(0.6) + 4, abs=1)
    assert viewer.colours(viewer.x_at(0.89), drawn["job"][1]) != BLANK
    assert viewer.colours(viewer.x_at(0.91), drawn["job"][1]) == BLANK


def test_keys_wheel_and_drag_move_the_window(view):
    viewer = view(TRACE)
    page, start = viewer.page, viewer.drawn()
    page.mouse.move(viewer.x_at(0.501), start["update"][1])
    page.keyboard.down("w")
    page.wait_for_function("() => document.querySelector('canvas.tracks').texts.some(({ text }) => text == 'speck')")
    page.keyboard.up("w")
    assert "job" not in viewer.drawn()
    page.keyboard.press("0")
    assert viewer.drawn() == start
    page.keyboard.down("Control")
    page.mouse.wheel(0, -400)
    page.keyboard.up("Control")
    page.wait_for_url(re.compile("window="))
    zoomed = viewer.drawn()["job"][0]
    assert zoomed > start["job"][0] + 20
    page.keyboard.down("Shift")
    viewer.drag((700, start["job"][1]), (640, start["job"][1]))
    page.keyboard.up("Shift")
    assert viewer.drawn()["job"][0] == pytest.approx(zoomed - 60, abs=1)
    page.keyboard.press("a")
    assert viewer.drawn()["job"][0] > zoomed - 50
    strip = page.locator("canvas.overview").bounding_box()["y"] + 20
    page.keyboard.press("0")
    viewer.drag((viewer.x_at(0.05), strip), (viewer.x_at(0.45), strip))
    assert set(viewer.drawn()) == {"frame", "update"}


def test_a_click_shows_arguments_and_flows_and_the_address_keeps_it(view):
    viewer = view(TRACE)
    page, drawn = viewer.page, viewer.drawn()
    between = (viewer.x_at(0.52), drawn["update"][1] + 10, 60, 20)
    plain = viewer.colours(*between)
    page.mouse.click(*drawn["frame"])
    expect(page.locator(".body")).to_contain_text("args.levelcastle")
    expect(page.locator(".body")).to_contain_text(str(2**63 + 1))
    page.mouse.click(*drawn["update"])
    expect(page.locator(".body h2")).to_contain_text("update")
    assert viewer.colours(*between) > plain, "an arrow"
    page.locator("tr.link", has_text="job").click()
    expect(page.locator(".body h2")).to_contain_text("job")
    page.keyboard.press("f")
    page.wait_for_url(re.compile("window="))
    fitted = viewer.drawn()
    page.reload()
    expect(page.locator(".body h2")).to_contain_text("job")
    assert viewer.drawn() == fitted != drawn


def test_times_stay_exact_far_beyond_a_double(view):
    events = '{"ph":"X","name":"long","ts":0,"dur":1}', '{"ph":"X","name":"tick","ts":9100000000000000.003,"dur":0.005}'
    viewer = view(f"[{','.join(events)}]", fragment="#window=9099999999999999993_9100000000000000013")
    box = viewer.page.locator("canvas.tracks").bounding_box()
    assert viewer.drawn()["tick"][0] == pytest.approx(box["x"] + box["width"] / 2 + 4, abs=1)
    viewer.page.mouse.click(*viewer.drawn()["tick"])
    expect(viewer.page.locator(".body")).to_contain_text("Timestamp9100000000000000003")


def test_search_steps_to_matches_out_of_sight(view):
    trace = [span(f"work {tid}", tid, 1, tid=tid) for tid in range(90)] + [
        span("Needle", 300, 9, tid=tid) for tid in (70, 80)
    ]
    viewer = view(trace)
    page = viewer.page
    page.keyboard.press("/")
    page.keyboard.type("needle")
    expect(page.locator(".search output")).to_have_text("2")
    for key, rank, thread in (("Enter", 1, 70), ("Enter", 2, 80), ("Shift+Enter", 1, 70)):
        page.keyboard.press(key)
        expect(page.locator(".search output")).to_have_text(f"{rank} of 2")
        expect(page.locator(".body")).to_contain_text(f"thread {thread}")
    viewer.query("select id, ts from slice where name = 'work 60'").locator("tr.link").click()
    expect(page.locator(".label", has_text="thread 60")).to_be_in_viewport()


def test_tracks_are_pinned_filtered_and_collapsed(view):
    viewer = view(TRACE)
    page = viewer.page
    assert viewer.tracks() == ["Main [1]", "Worker [2]"]
    page.locator(".label", has_text="Worker").hover()
    page.locator(".label", has_text="Worker").get_by_title("Pin to the top").click()
    assert viewer.drawn()["job"][1] < viewer.drawn()["frame"][1]
    page.click(".label.group")
    assert set(viewer.drawn()) == {"job"}
    page.click(".label.group")
    page.get_by_title("Unpin").click()
    page.get_by_label("Filter tracks").fill("MAIN")
    assert (viewer.tracks(), set(viewer.drawn())) == (["Main [1]"], {"frame", "update"})
    page.get_by_label("Filter tracks").fill("nothing")
    expect(page.locator(".tracks-note")).to_have_text("No track matches the filter.")


def test_a_lost_span_is_hatched(view):
    viewer = view(FTRACE + " <idle>-0 [000] d..2 10.001100: cpu_idle: state=0 cpu_id=0\n")
    expect(viewer.page.locator(".verdict")).to_contain_text("fail")
    assert is_reddish(viewer.colours(viewer.x_at(0.42), viewer.y_of("CPU 0"), 20))
    assert not is_reddish(viewer.colours(viewer.x_at(0.6), viewer.y_of("CPU 0"), 20))


def test_an_open_slice_looks_open_and_its_finding_leads_to_it(view):
    viewer = view([*TRACE, event("B", "hang", 500, tid=3)])
    page, drawn = viewer.page, viewer.drawn()
    assert is_reddish(viewer.colours(viewer.x_at(0.8), drawn["hang (never ends)"][1] - 10, 20, 20))
    assert not is_reddish(viewer.colours(viewer.x_at(0.8), drawn["job"][1] - 10, 20, 20))
    page.click(".verdict")
    page.locator("tr.link", has_text="unclosed_slice").click()
    page.wait_for_url(re.compile("item=slices"))
    expect(viewer.tab("selection")).to_contain_text("hangZoom to it")


def test_themes_and_help(view):
    viewer = view(TRACE)
    spot = viewer.x_at(0.8), viewer.drawn()["job"][1]
    light = viewer.colours(*spot)
    viewer.page.keyboard.press("t")
    expect(viewer.page.locator("body")).to_have_css("background-color", "rgb(20, 23, 29)")
    assert viewer.colours(*spot) != light
    viewer.page.keyboard.press("?")
    expect(viewer.page.get_by_role("dialog")).to_contain_text("Zoom in and out")


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("browser.json", "inner"),
        ("training.json", "Step"),
        ("perf.data", "app"),
        ("game.katra", "read"),
        ("controller.psf", "(blocked)"),
        ("ftrace.txt", "load"),
    ],
)
def test_each_family_is_searched_selected_zoomed_and_queried(assay, view, name, word):
    trace = assay.file(FAMILIES[name]())
    viewer = view(trace)
    page = viewer.page
    page.fill("#search", word)
    page.press("#search", "Enter")
    expect(page.locator(".body h2")).to_contain_text(word, ignore_case=True)
    ruler = viewer.drawn("ruler")
    page.get_by_text("Zoom to it").click()
    assert viewer.drawn("ruler") != ruler
    assert name == "perf.data" or any(word.lower() in text.lower() for text in viewer.drawn())
    sql = "select (select count(*) from slice) + (select count(*) from sample)"
    expect(viewer.query(sql).locator("td")).to_have_text(str(assay.rows(trace, sql)[0][0]))
    for tab in page.locator("nav button").all():
        expect(viewer.tab(tab.get_attribute("name")).locator(".failure")).to_have_count(0)
