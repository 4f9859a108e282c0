"""Opens the viewer in Debian's Chromium, and reads what its canvases were told to draw."""

import contextlib

import pytest
from playwright.sync_api import expect
from served import chromium, settle

expect.set_options(timeout=30_000)

# Keeps the texts of each canvas's last frame.
RECORDER = """
const { reset, fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.reset = function () { this.canvas.texts = []; reset.call(this); };
CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
  this.canvas.texts.push({ text, x, y });
  fillText.call(this, text, x, y, ...rest);
};"""


class Viewer:
    def __init__(self, page):
        self.page = page

    def settle(self):
        settle(self.page)

    def drawn(self, canvas="tracks"):
        """Each text on the canvas, with its place on the page."""
        self.settle()
        element = self.page.locator(f"canvas.{canvas}")
        box, texts = element.bounding_box(), element.evaluate("(canvas) => canvas.texts")
        return {each["text"]: (box["x"] + each["x"], box["y"] + each["y"]) for each in texts}

    def colours(self, x, y, width=1, height=1):
        """Those of the tracks in this box of the page, as red, green, blue and alpha."""
        self.settle()
        read = """(canvas, [x, y, width, height]) => {
          const box = canvas.getBoundingClientRect();
          return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, width, height).data];
        }"""
        values = self.page.locator("canvas.tracks").evaluate(read, [x, y, width, height])
        return set(zip(*[iter(values)] * 4, strict=True))

    def x_at(self, fraction):
        """Of a fraction of the trace, while all of it is shown."""
        box = self.page.locator("canvas.tracks").bounding_box()
        return box["x"] + box["width"] * (fraction + 0.012) / 1.024

    def y_of(self, track):
        self.settle()
        return self.page.locator(".label.track", has_text=track).first.bounding_box()["y"] + 10

    def tracks(self):
        self.settle()
        labels = self.page.locator(".label.track .name").all()
        return [label.text_content() for label in sorted(labels, key=lambda label: label.bounding_box()["y"])]

    def tab(self, name):
        self.page.click(f"nav [name='{name}']")
        self.settle()
        return self.page.locator(".body")

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def query(self, sql):
        self.tab("sql")
        self.page.fill("textarea", sql)
        self.page.press("textarea", "Control+Enter")
        self.settle()
        return self.page.locator(".result")


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def view(assay, browser):
    """Opens a trace. The page may raise nothing, complain of nothing, and ask nothing of another server."""
    faults = []
    with contextlib.ExitStack() as stack:

        def open_trace(trace, *words, fragment=""):
            served = stack.enter_context(assay.view(trace, *words))
            page = stack.enter_context(browser.new_page(viewport={"width": 1280, "height": 800}))
            page.set_default_timeout(20_000)
            page.add_init_script(RECORDER)
            page.on("pageerror", faults.append)
            page.on("request", lambda request: served.host in request.url or faults.append(request.url))
            stack.callback(lambda: faults.extend(page.locator(".toast").all_text_contents()))
            page.goto(served.address + fragment)
            settle(page)
            return Viewer(page)

        yield open_trace
    assert faults == []
