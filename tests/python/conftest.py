import os
from pathlib import Path

import pytest


@pytest.fixture
def command(assay):
    """The program, as the name `assay` is the package's here."""
    return assay


@pytest.fixture
def environment():
    """For a process that must import the package."""
    return os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[2] / "build/python")}
