"""The flame graph, as XML and in a browser."""

import html
import json
import os
import re
import subprocess
from xml.etree import ElementTree

from events import event, span

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = '</title><script>document.title="owned"</script>]]>&\x01'
TRACE = [span("main", 0, 100), span("parse", 0, 40), span("parse token", 10, 10), span(HOSTILE, 50, 25)]

# Loads the graph as a document of its own, uses it, and leaves what it saw in the page.
HARNESS = """<pre id="seen"></pre>
<iframe src="flame.svg" width="1000" height="300" onload="use(contentDocument)"></iframe>
<script>
function use(svg) {
  const frames = [...svg.querySelectorAll(".frame")];
  const named = (name) => frames.find((frame) => frame.firstChild.textContent.startsWith(name + "\\n"));
  const width = (name) => Math.round(named(name).children[1].getBoundingClientRect().width);
  const widths = () => ["main", "parse", "parse token"].map(width);
  const seen = { start: widths() };
  named("parse").dispatchEvent(new Event("click"));
  seen.zoomed = widths();
  seen.hidden = svg.querySelectorAll(".hidden").length;
  svg.defaultView.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  seen.reset = widths();
  svg.getElementById("search").value = "PARSE";
  svg.getElementById("search").dispatchEvent(new Event("input"));
  seen.matches = svg.querySelectorAll(".match").length;
  seen.matched = svg.getElementById("matched").textContent;
  seen.title = svg.title;
  document.getElementById("seen").textContent = JSON.stringify(seen);
}
</script>"""


def test_it_is_one_file_in_which_names_stay_text(assay):
    text = assay.text("flame", TRACE)
    root = ElementTree.fromstring(text)
    assert len(root.findall(f".//{SVG}script")) == 1
    assert HOSTILE.replace("\x01", "\\x01") in [label.text for label in root.iter(f"{SVG}text")]
    assert all(address.startswith("http://www.w3.org/") for address in re.findall(r"https?://\S+", text))


def test_it_shows_its_limits(assay):
    text = assay.text("flame", [event("B", "hang", 0)] + [span(str(number), number, 1) for number in range(20_100)])
    assert 'class="frame open"' in text
    assert "warning: a slice never ends" in text
    assert "widest 20,000 of 20,101 frames" in text


def test_zoom_and_search_work_in_a_browser(assay, tmp_path):
    trace = assay.file(TRACE)
    assay.run("flame", trace, "-o", tmp_path / "flame.svg")
    (tmp_path / "page.html").write_text(HARNESS)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}/profile", (tmp_path / "page.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert json.loads(html.unescape(re.search('<pre id="seen">(.*?)</pre>', page)[1])) == {
        "start": [980, 392, 98],
        "zoomed": [980, 980, 245],
        "hidden": 1,
        "reset": [980, 392, 98],
        "matches": 2,
        "matched": "40.0% matched",
        "title": trace.name,
    }
