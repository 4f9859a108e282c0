"""Records gl_scene.c with the real apitrace, on Mesa's software renderer and with no display."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def software_gl():
    """The environment in which to record and to replay."""
    if not shutil.which("apitrace"):
        pytest.skip("apitrace is not installed")
    inherited = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY")}
    return inherited | {"LIBGL_ALWAYS_SOFTWARE": "1", "LP_NUM_THREADS": "1", "WAFFLE_PLATFORM": "surfaceless_egl"}


@pytest.fixture(scope="session")
def record_gl(software_gl, tmp_path_factory):
    """Takes flags of gl_scene.c, and gives the path of a recording. Each set of flags is recorded once."""
    folder = tmp_path_factory.mktemp("gl")
    program = folder / "gl_scene"
    subprocess.run(["cc", Path(__file__).with_name("gl_scene.c"), "-o", program, "-lEGL", "-lGLESv2"], check=True)

    @functools.cache
    def record(*flags):
        path = folder / f"scene{''.join(flags)}.trace"
        command = ["apitrace", "trace", "-a", "egl", "-o", path, program, *flags]
        subprocess.run(command, env=software_gl, check=True, timeout=120)
        return path

    return record
