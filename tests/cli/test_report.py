"""`assay report`. tests/viewer opens one in a browser."""

import re

import pytest
from events import span
from families import FAMILIES

STACKS = ["Flame graph", "Heaviest names"]


@pytest.mark.parametrize(
    ("name", "sections"),
    [
        ("gl.trace", ["Frames"]),
        ("training.json", [*STACKS, "GPU"]),
        ("spe.data", [*STACKS, "Hardware trace"]),
        ("controller.psf", [*STACKS, "Tasks"]),
        ("stacks.folded", STACKS),
    ],
)
def test_it_has_a_section_for_what_the_trace_holds(assay, name, sections):
    page = assay.text("report", FAMILIES[name]())
    assert re.findall("<h2>(.*?)</h2>", page) == ["Summary", *sections, "Findings and ledger"]


def test_filters_narrow_it(assay):
    page = assay.text("report", [span("early", 0, 5), span("later", 10, 5)], "--from=8us")
    assert ">later<" in page
    assert ">early<" not in page


def test_an_empty_trace_is_unmeasurable(assay):
    assert 'class="verdict unmeasurable"' in assay.text("report", [], status=(3,))
