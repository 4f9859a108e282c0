"""Times `replay` on two captures of a game-like scene, against `apitrace diff` and `apitrace dump`."""

import argparse
import json
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from apitrace_data import Capture, Pointer, snappy
from harness import ASSAY, Bench

OBJECTS, MESHES, TEXTURES, PROGRAMS = 400, 60, 40, 8
DISPLAYS = Pointer(0x55C1_F922_FBD0), Pointer(0x5606_CE86_CBD0)
VERTEX_SHADER = "in vec3 position;\nuniform mat4 model;\nvoid main() { gl_Position = model * vec4(position, 1); }\n"
FRAGMENT_SHADER = "uniform vec4 tint;\nuniform sampler2D skin;\nvoid main() { gl_FragColor = tint * %d.0; }\n"


def load(gl: Capture) -> None:
    data = random.Random(1)
    for program in range(PROGRAMS):
        gl.program(1 + 3 * program, VERTEX_SHADER, FRAGMENT_SHADER % program, model=0, tint=1)
    for mesh in range(1, MESHES + 1):
        gl.glBindVertexArray(array=mesh)
        for name, target in enumerate(("GL_ARRAY_BUFFER", "GL_ELEMENT_ARRAY_BUFFER"), 2 * mesh):
            gl.glBindBuffer(target=target, buffer=name)
            gl.glBufferData(target=target, size=24_000, data=data.randbytes(24_000), usage="GL_STATIC_DRAW")
        gl.glVertexAttribPointer(index=0, size=3, type="GL_FLOAT", normalized="GL_FALSE", stride=0, pointer=None)
        gl.glEnableVertexAttribArray(index=0)
    for texture in range(1, TEXTURES + 1):
        gl.glBindTexture(target="GL_TEXTURE_2D", texture=texture)
        shape = {"level": 0, "internalformat": "GL_RGBA8", "width": 128, "height": 128, "border": 0}
        texels = {"format": "GL_RGBA", "type": "GL_UNSIGNED_BYTE", "pixels": data.randbytes(4 * 128 * 128)}
        gl.glTexImage2D(target="GL_TEXTURE_2D", **shape, **texels)


def generate(first: Path, second: Path, calls: int) -> int:
    """Every object moves in every frame. The second run has other addresses, and differs at the ordinal returned."""
    gl, draws = Capture(), 0
    gl.make_current(0x1000)
    load(gl)
    while gl.calls < calls:
        gl.glClear(mask=0x4100)
        for item in range(OBJECTS):
            if item % (OBJECTS // PROGRAMS) == 0:
                gl.glUseProgram(program=1 + 3 * (item * PROGRAMS // OBJECTS))
            if item % 10 == 0:
                gl.call("glEnable" if item % 20 else "glDisable", cap="GL_BLEND")
            turn = draws / 77_777
            model = [1 - turn, turn, 0.0, 0.0, -turn, 1 - turn, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, item / 7, turn, -3.3, 1.0]
            gl.glBindVertexArray(array=1 + item % MESHES)
            gl.glBindTexture(target="GL_TEXTURE_2D", texture=1 + item % TEXTURES)
            gl.glUniformMatrix4fv(location=0, count=1, transpose="GL_FALSE", value=model)
            gl.glUniform4f(location=1, v0=item / OBJECTS, v1=0.3, v2=0.6, v3=1.0)
            gl.glDrawElements(mode="GL_TRIANGLES", count=300 + 3 * item, type="GL_UNSIGNED_SHORT", indices=None)
            draws += 1
        gl.glXSwapBuffers(dpy=DISPLAYS[0], drawable=2)
    for path, count, display in zip((first, second), (3, 6), DISPLAYS, strict=True):
        size = len(gl.stream)
        gl.glDrawElements(mode="GL_TRIANGLES", count=count, type="GL_UNSIGNED_SHORT", indices=None)
        literal = path.with_suffix(".literal")
        literal.write_bytes(snappy(bytes(gl.stream).replace(gl.value(DISPLAYS[0]), gl.value(display))))
        subprocess.run(["apitrace", "repack", literal, path], check=True, capture_output=True)
        literal.unlink()
        del gl.stream[size:]
        gl.calls -= 1
    return draws


def measure(folder: Path, calls: int) -> Iterator[tuple[str, Path, float, float, float]]:
    """What is compared, on which file, both times in milliseconds, and the ratio to stay below."""
    first, second = folder / "scene-a.trace", folder / "scene-b.trace"
    changed = generate(first, second, calls)
    replay: list[str | Path] = [ASSAY, "replay", first, second, "--format", "json"]
    found = json.loads(subprocess.run(replay, capture_output=True).stdout)["first_divergent_draw"]
    if found != changed:
        raise ValueError(f"draw {changed} was changed, and replay found {found}")

    ours = Bench.milliseconds(replay, statuses=(1,))
    # Without --calls, it compares only the first ten thousand.
    diff = Bench.milliseconds(["apitrace", "diff", f"--calls=0-{2 * calls}", first, second], runs=1, statuses=(0, 1))
    yield "Time of `replay A B` / `apitrace diff`", first, ours, diff, 0.1
    dumps = sum(Bench.milliseconds(["apitrace", "dump", path], runs=1) for path in (first, second))
    yield "Time of `replay A B` / `apitrace dump` of both", first, ours, dumps, 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        for name, _trace, assay, peer, _target in measure(Path(scratch), parser.parse_args().calls):
            print(f"{name}: {assay:,.0f} ms / {peer:,.0f} ms = {assay / peer:.3f}")
