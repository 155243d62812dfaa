"""A job of the workbench, whose results can be outdated."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from ...report.page import fragment, text
from ..job import Job


def says(words: str, kind: str = "") -> w.HTML:
    return w.HTML(fragment(text(words, kind)))


class Step(Job):
    """A job with a place for its result, which `clear` empties. The workbench says when it starts."""

    reword: Callable[[str], str] = str  # for the sentences that it says

    def __init__(self, work: Any, draw: Any, run: str | None = None, progress: Any = None) -> None:
        super().__init__(work, draw, progress=progress, live=False, buttons=run is not None)
        self.buttons["Run"].description = run or "Run"
        self.result = w.HTML()

    def say(self, text: str, kind: str = "note") -> None:
        super().say(self.reword(text), kind)

    def write(self, *parts: str) -> None:
        self.result.value = fragment(*parts) if parts else ""

    def clear(self) -> None:
        self._stop()
        self.say("")
        self.error, self.snapshot, self.bar.value, self.status.value, self.result.value = None, None, 0, "", ""
        self._enter("idle")
