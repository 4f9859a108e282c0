"""Small programs for recordings to map."""

import struct

CODE = 0x1000  # The offset of the code in a file.
ADDRESS = 0x5000  # Its address there, which differs, as with LLD.


def elf(functions, build_id=b"", machine=62):
    """A program whose functions, given as {name: code or size}, lie one after another."""
    code, symbols, names = b"", bytes(24), b"\0"
    for name, body in functions.items():
        body = bytes(body)
        symbols += struct.pack("<IBBHQQ", len(names), 0x12, 0, 1, ADDRESS + len(code), len(body)) if name else b""
        names += name.encode() + b"\0"
        code += body
    note = struct.pack("<III4s", 4, len(build_id), 3, b"GNU") + build_id if build_id else b""

    image, headers = bytes(CODE), bytes(64)
    for kind, flags, content, link, entry in [
        (1, 6, code, 0, 0),
        (2, 0, symbols, 3, 24),
        (3, 0, names, 0, 0),
        (7, 0, note, 0, 0),
    ]:
        address = ADDRESS if flags else 0
        headers += struct.pack("<IIQQQQIIQQ", 0, kind, flags, address, len(image), len(content), link, 1, 4, entry)
        image += content + bytes(-len(content) % 8)
    header = b"\x7fELF\2\1\1" + bytes(9)
    header += struct.pack("<HHIQQQIHHHHHH", 3, machine, 1, ADDRESS, 64, len(image), 0, 64, 56, 1, 64, 5, 3)
    header += struct.pack("<IIQQQQQQ", 1, 5, CODE, ADDRESS, ADDRESS, len(code), len(code), 0x1000)
    return header + image[len(header) :] + headers


def install(root, path, content):
    target = root / path.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content if isinstance(content, bytes) else content.encode())
    return target
