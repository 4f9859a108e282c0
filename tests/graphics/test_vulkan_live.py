"""Records vulkan_scene.c with the real GFXReconstruct on lavapipe, and finds the changes that are planted in it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

LAVAPIPE = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd.*json"))
TOOLS = ("cc", "glslangValidator", "gfxrecon-convert", "gfxrecon-extract")

pytestmark = pytest.mark.skipif(
    not (LAVAPIPE and all(map(shutil.which, TOOLS)) and Path("/usr/include/vulkan/vulkan.h").exists()),
    reason="needs gfxreconstruct, mesa-vulkan-drivers, libvulkan-dev and glslang-tools",
)

FRAGMENT = "layout(location = 0) out vec4 color; void main() { color = vec4(%s); }"
SHADERS = {
    "corners.vert": "void main() { gl_Position = vec4(gl_VertexIndex % 2, gl_VertexIndex % 3 / 2, 0, 1); }",
    "grey.frag": FRAGMENT % 0.5,
    "dark.frag": FRAGMENT % 0.25,
    "light.frag": FRAGMENT % 0.75,
}


def test_planted_changes_are_found(assay, tmp_path):
    def run(*words, **variables):
        result = subprocess.run(words, cwd=tmp_path, env=os.environ | variables, capture_output=True, timeout=120)
        assert result.returncode == 0, result.stdout + result.stderr

    def record(name, second="dark.frag", count=6):
        run(
            *("./scene", "corners.vert.spv", "grey.frag.spv", f"{second}.spv", str(count)),
            VK_ICD_FILENAMES=":".join(map(str, LAVAPIPE)),
            VK_INSTANCE_LAYERS="VK_LAYER_LUNARG_gfxreconstruct",
            GFXRECON_CAPTURE_FILE=f"{name}.gfxr",
            GFXRECON_CAPTURE_FILE_TIMESTAMP="false",
            MESA_SHADER_CACHE_DISABLE="true",
        )
        run("gfxrecon-convert", f"{name}.gfxr")
        run("gfxrecon-extract", "--dir", f"{name}.shaders", f"{name}.gfxr")
        return tmp_path / f"{name}.jsonl"

    def compare(other, status):
        report = assay.json("replay", base, other, status=(status,))
        return report["first_divergent_draw"], report["field"]

    run("cc", "-Wall", "-Werror", Path(__file__).with_name("vulkan_scene.c"), "-o", "scene", "-lvulkan")
    for name, source in SHADERS.items():
        (tmp_path / name).write_text(f"#version 450\n{source}\n")
        run("glslangValidator", "-V", name, "-o", f"{name}.spv")
    # Only the code itself can tell these apart.
    assert (tmp_path / "dark.frag.spv").stat().st_size == (tmp_path / "light.frag.spv").stat().st_size

    base = record("base")
    draws = [(row["count"], row["markers"], row["label"]) for row in assay.json("draws", base)["rows"]]
    assert draws == [(3, None, None), (6, None, None), (9, "overlay", "text")] * 2
    assert compare(record("again"), 0) == (None, None)
    assert compare(record("count", count=12), 1) == (1, "vertexCount")
    assert compare(record("shader", second="light.frag"), 1) == (2, "fragment")
    assert "gfxrecon-convert" in assay.error("draws", tmp_path / "base.gfxr")
