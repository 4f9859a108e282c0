"""Writes apitrace captures, for tests and benchmarks."""

import functools
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BLOCK = 1 << 20


def number(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def string(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return number(len(data)) + data


def integer(value: int) -> bytes:
    return b"\x03" + number(-value) if value < 0 else b"\x04" + number(value)


def snappy(stream: bytes, block: int = BLOCK) -> bytes:
    """apitrace's own container. Each block is one literal; `apitrace repack` compresses it in earnest."""
    out = [b"at"]
    for start in range(0, len(stream), block):
        piece = stream[start : start + block]
        packed = number(len(piece)) + b"\xfc" + struct.pack("<I", len(piece) - 1) + piece
        out += [struct.pack("<I", len(packed)), packed]
    return b"".join(out)


@dataclass(frozen=True)
class Enum:
    name: str
    value: int


@dataclass(frozen=True)
class Pointer:
    address: int


@dataclass(frozen=True)
class Raw:
    """A value that is encoded already."""

    data: bytes


@functools.cache
def gl_numbers() -> dict[str, int]:
    """From Khronos's headers, so that they are not those of the importer."""
    text = "".join(Path("/usr/include/GL", name).read_text(errors="replace") for name in ("gl.h", "glext.h"))
    return {name: int(value, 0) for name, value in re.findall(r"#define (GL_\w+)\s+(0x[0-9A-Fa-f]+|[01])\b", text)}


class Capture:
    """A stream of calls. A string such as "GL_BLEND" is that enum, bytes are a blob, and a list is an array."""

    def __init__(self, version: int = 6, properties: Iterable[tuple[str, str]] = ()) -> None:
        self.version = version
        self.stream = bytearray(number(version))
        if version >= 6:
            self.stream += number(6) + b"".join(string(name) + string(value) for name, value in properties) + b"\0"
        self.calls = 0
        self.functions: dict[tuple[str, ...], int] = {}
        self.enums: dict[Enum, int] = {}

    def enum(self, value: Enum) -> bytes:
        body = b""
        if value not in self.enums:
            body = (number(1) if self.version >= 3 else b"") + string(value.name) + integer(value.value)
        signature = number(self.enums.setdefault(value, len(self.enums))) + body
        return b"\x09" + signature + (integer(value.value) if self.version >= 3 else b"")

    def value(self, value: Any) -> bytes:
        match value:
            case None:
                return b"\x00"
            case bool():
                return b"\x02" if value else b"\x01"
            case int():
                return integer(value)
            case float():
                return b"\x05" + struct.pack("<f", value)
            case str() if value.startswith("GL_"):
                return self.enum(Enum(value, gl_numbers()[value]))
            case str():
                return b"\x07" + string(value)
            case bytes():
                return b"\x08" + string(value)
            case Enum():
                return self.enum(value)
            case Pointer():
                return b"\x0d" + number(value.address)
            case Raw():
                return value.data
        return b"\x0b" + number(len(value)) + b"".join(map(self.value, value))

    def enter(self, function: str, /, on_thread: int = 0, fake: bool = False, **arguments: Any) -> int:
        signature = (function, *arguments)
        body = b""
        if signature not in self.functions:
            body = string(function) + number(len(arguments)) + b"".join(map(string, arguments))
        self.stream += b"\x00" + (number(on_thread) if self.version >= 4 else b"")
        self.stream += number(self.functions.setdefault(signature, len(self.functions))) + body
        for index, value in enumerate(arguments.values()):
            self.stream += b"\x01" + number(index) + self.value(value)
        self.stream += b"\x05\x01\x00" if fake else b"\x00"
        self.calls += 1
        return self.calls - 1

    def leave(self, call: int, result: Any = None) -> None:
        self.stream += b"\x01" + number(call) + (b"" if result is None else b"\x02" + self.value(result)) + b"\x00"

    def call(self, function: str, /, result: Any = None, **arguments: Any) -> None:
        self.leave(self.enter(function, **arguments), result)

    def __getattr__(self, function: str) -> Any:
        return functools.partial(self.call, function)

    def make_current(self, context: int, on_thread: int = 0) -> None:
        self.glXMakeCurrent(dpy=Pointer(1), drawable=2, ctx=Pointer(context), result=True, on_thread=on_thread)

    def program(self, name: int, vertex: str, fragment: str, **locations: int) -> None:
        """Links and uses it."""
        self.glCreateProgram(result=name)
        for shader, stage, source in (
            (name + 1, "GL_VERTEX_SHADER", vertex),
            (name + 2, "GL_FRAGMENT_SHADER", fragment),
        ):
            self.glCreateShader(type=stage, result=shader)
            self.glShaderSource(shader=shader, count=1, string=[source], length=None)
            self.glCompileShader(shader=shader)
            self.glAttachShader(program=name, shader=shader)
        self.glLinkProgram(program=name)
        for uniform, location in locations.items():
            self.glGetUniformLocation(program=name, name=uniform, result=location)
        self.glUseProgram(program=name)

    def draw(self, count: int = 3, on_thread: int = 0) -> None:
        self.glDrawArrays(mode="GL_TRIANGLES", first=0, count=count, on_thread=on_thread)

    def file(self) -> bytes:
        return snappy(bytes(self.stream))
