"""Flame graphs, for a file or a notebook."""

import html
import os

from assay import _core
from assay._options import Path
from assay._report import Report


def framed(svg: str) -> str:
    """In a frame of its own, the graph's script can zoom and search, and reach nothing else."""
    page = html.escape(f"<body style='margin:0'>{svg[svg.index('<svg') :]}")
    return f'<iframe sandbox="allow-scripts" style="width:100%;height:480px;border:0" srcdoc="{page}"></iframe>'


class Flame:
    """Merged stacks. A notebook shows the graph."""

    def __init__(self, flame: _core.Flame) -> None:
        self._flame = flame

    @property
    def caveats(self) -> list[str]:
        return [text for text, _ in self._flame.report.caveats]

    def stacks(self) -> Report:
        """A row for each distinct stack."""
        return Report(self._flame.stacks())

    def to_folded(self) -> str:
        return self._measured().folded()

    def to_svg(self) -> str:
        return self._measured().svg()

    def save(self, path: Path) -> None:
        """Writes the SVG, whole or not at all."""
        _core.write_file(os.fspath(path), self.to_svg())

    def _measured(self) -> _core.Flame:
        if self._flame.report.verdict == "unmeasurable":
            raise _core.Error("; ".join(self.caveats))
        return self._flame

    def _repr_html_(self) -> str:
        report = self._flame.report
        return report.html() if report.verdict == "unmeasurable" else framed(self.to_svg())
