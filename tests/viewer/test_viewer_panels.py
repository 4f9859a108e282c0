"""The panels, and the report as a browser shows it."""

import re

from events import event, meta, span
from families import FAMILIES, gl_capture
from playwright.sync_api import expect

HOSTILE = "<script>document.title='owned'</script><img src=x>"


def cells(panel, row):
    return panel.locator("tbody tr").nth(row).locator("td").all_text_contents()


def test_a_dragged_range_narrows_the_panels(view):
    viewer = view([span("early", 0, 400), span("late", 600, 100), span("last", 990, 10)])
    assert [cells(viewer.tab("top"), row)[-1] for row in range(3)] == ["early", "late", "last"]
    y = viewer.drawn()["late"][1]
    viewer.drag((viewer.x_at(0.5), y), (viewer.x_at(0.8), y))
    expect(viewer.page.locator(".body tbody tr")).to_have_count(1)
    assert {"late", "100 µs"} < set(cells(viewer.page.locator(".body"), 0))
    viewer.tab("flame")
    assert set(viewer.drawn("flame")) == {"all", "late"}
    viewer.page.get_by_title("Use the whole trace").click()
    assert "early" in viewer.drawn("flame")


def test_the_critical_path_is_lit(view):
    flow = [event("s", "f", 390, id=1), event("f", "f", 500, id=1, tid=2, bp="e")]
    viewer = view([span("cause", 0, 400), span("effect", 500, 500, tid=2), span("aside", 0, 900, tid=3), *flow])
    spots = {name: (x + 90, y) for name, (x, y) in viewer.drawn().items()}
    plain = {name: viewer.colours(*spot) for name, spot in spots.items()}
    expect(viewer.tab("critical-path")).to_contain_text("cause")
    assert {name for name, spot in spots.items() if viewer.colours(*spot) == plain[name]} == {"cause", "effect"}


def test_a_profile_without_times_opens_on_its_flame_graph(view):
    viewer = view("main;parse;token 30\nmain;render 60\nmain 10\n")
    expect(viewer.page.locator(".timeline")).to_have_count(0)
    drawn = viewer.drawn("flame")
    assert set(drawn) == {"all", "main", "parse", "token", "render"}
    viewer.page.mouse.click(*drawn["parse"])
    assert set(viewer.drawn("flame")) == {"all", "main", "parse", "token"}
    tree = viewer.tab("tree")
    expect(tree.locator("tbody tr")).to_have_count(4)
    tree.locator("tr", has_text="parse").click()
    expect(tree.locator("tbody tr")).to_have_count(3)


def test_a_base_gives_the_diff(assay, view):
    def run(length):
        return assay.file(
            [span("steady", 1000 * n, 100) for n in range(30)]
            + [span("grown", 1000 * n + 200, length) for n in range(30)]
        )

    viewer = view(run(600), "--base", run(200))
    expect(viewer.page.locator(".body tbody tr").first).to_contain_text(re.compile(r"\+200.*grown"))


def test_captures_open_on_the_first_divergent_draw(assay, view):
    base, head = gl_capture(), gl_capture()
    for capture, red in ((base, 0.75), (head, 0.875)):
        capture.glUniform1f(location=0, v0=red)
        capture.draw()
    viewer = view(head.file(), "--base", assay.file(base.file()))
    expect(viewer.page.locator(".body")).to_contain_text(re.compile(r"0\.75.*0\.875", re.DOTALL))
    viewer.page.get_by_text("All that draw 2 saw").click()
    expect(viewer.page.locator(".detail")).to_contain_text("0.875")
    viewer.page.locator(".split tr.link").first.click()
    expect(viewer.page.locator(".detail")).to_contain_text("0.25")


def test_sql_shows_errors_and_is_cancelled(view):
    viewer = view(FAMILIES["gl.trace"]())
    expect(viewer.query("select nothing from draw")).to_contain_text('"nothing" not found')
    viewer.page.fill("textarea", "select sum(hash(range)) from range(1000000000000000)")
    viewer.page.get_by_role("button", name="Run").click()
    expect(viewer.page.locator(".controls output")).to_have_text("Running…")
    viewer.page.get_by_role("button", name="Cancel").click()
    expect(viewer.page.locator(".result")).to_contain_text("Interrupted")


def test_an_empty_trace_and_a_wrong_token_say_so(view):
    page = view("[]").page
    expect(page.locator(".verdict")).to_have_text("unmeasurable")
    page.route("**/api/trace?*", lambda route: route.continue_(url=route.request.url + "0"))
    page.reload()
    expect(page.locator(".notice")).to_contain_text("the token is missing or wrong")


def hostile_trace():
    return [
        meta("thread_name", name=HOSTILE),
        meta("process_name", name=HOSTILE),
        span(HOSTILE, 0, 9, args={HOSTILE: HOSTILE}),
        event("B", HOSTILE, 10),
    ]


def test_names_stay_text_in_the_page(view):
    viewer = view(hostile_trace())
    page = viewer.page
    page.mouse.click(*viewer.drawn()[HOSTILE])
    expect(page.locator(".body h2")).to_contain_text(HOSTILE)
    for panel in ("selection", "summary", "top", "tree"):
        expect(viewer.tab(panel)).to_contain_text(HOSTILE)
        expect(page.locator("body :is(script, img)")).to_have_count(0)
    expect(viewer.query("select name from slice")).to_contain_text(HOSTILE)
    expect(page.locator("body :is(script, img)")).to_have_count(0)


def test_the_report_is_one_file_in_which_names_stay_text(assay, browser, tmp_path):
    path = tmp_path / "<b>.json"
    assay.file(hostile_trace()).rename(path)
    assay.run("report", path, "-o", tmp_path / "report.html")
    requests = []
    with browser.new_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        expect(page).to_have_title("<b>.json · Assay")
        expect(page.locator(".verdict")).to_have_text("fail")
        expect(page.locator("img")).to_have_count(0)
        expect(page.locator("section", has_text="Heaviest names").locator("tbody")).to_contain_text(HOSTILE)
        page.fill("#search", "SCRIPT")
        expect(page.locator("#matched")).to_have_text("100.0% matched")
    assert len(requests) == 1
