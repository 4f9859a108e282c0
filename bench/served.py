"""Runs `assay view`, and a browser to look at it with."""

import contextlib
import http.client
import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import Browser, Page, sync_playwright


class Served:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout is not None
        self.process = process
        self.address = process.stdout.readline().strip()
        parts = urlsplit(self.address)
        self.host, self.token = parts.netloc, parse_qs(parts.query)["token"][0]
        self.connection = http.client.HTTPConnection(self.host, timeout=100)

    def target(self, route: str, **parameters: object) -> str:
        return f"/api/{route}?{urlencode({'token': self.token} | parameters)}"

    def get(self, route: str, **parameters: object) -> bytes:
        self.connection.request("GET", self.target(route, **parameters))
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise ValueError(f"{response.status}: {body.decode()}")
        return body

    def json(self, route: str, **parameters: object) -> Any:
        return json.loads(self.get(route, **parameters))


@contextlib.contextmanager
def serve(program: Path, words: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> Iterator[Served]:
    command: list[str | Path] = [program, "view", "--no-open", *words]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=environment) as run:
        try:
            yield Served(run)
        finally:
            run.terminate()
    if run.returncode != 0:
        raise subprocess.CalledProcessError(run.returncode, command)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", args=["--disable-gpu", "--disable-quic"])


def settle(page: Page, part: str = "*") -> None:
    """Waits until these elements of the page show what was last asked for."""
    page.evaluate(
        """async (part) => {
          const busy = `${part}[aria-busy=true]`;
          const deadline = performance.now() + 60000;
          do await new Promise(requestAnimationFrame);
          while ((!document.querySelector("header") || document.querySelector(busy)) && performance.now() < deadline);
        }""",
        part,
    )
