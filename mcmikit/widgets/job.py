"""Runs a generator of snapshots off the event loop, and draws them on it."""

import asyncio
import html
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import partial
from math import inf
from typing import Any, Self

import ipywidgets as w

_FRAME_SECONDS = 0.05
_END = object()
_heard: ContextVar[list[str]] = ContextVar("warnings")


class JobFailed(RuntimeError):
    """Raised in a cell that awaits a job that failed."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Job(w.VBox):
    """Buttons, progress and messages for one piece of work. A newer request replaces an older one.

    Parameters
    ----------
    work : takes the controls' values by name and yields snapshots, which it must not change afterwards. It runs on
        another thread and must not touch widgets.
    draw : takes a snapshot and updates widgets. Snapshots that come too fast are skipped, but never the last.
    controls : widgets by name. A change to one starts the work again.
    progress : takes a snapshot and returns the share done and a few words.
    live : if false, a change while nothing runs waits for the Run button.
    pace : seconds between snapshots after the reader presses Run. It adds the Pause and Step buttons.
    buttons : false for work so quick that only its messages need to show.

    Examples
    --------
    >>> async def cell():
    ...     await Job(lambda n: range(n, n + 1), print, {"n": w.IntSlider(7)}).start()
    >>> asyncio.run(cell())
    7
    """

    def __init__(
        self,
        work: Callable[..., Iterable[Any]],
        draw: Callable[[Any], object],
        controls: Mapping[str, Any] | None = None,
        *,
        progress: Callable[[Any], tuple[float, str]] | None = None,
        live: bool = True,
        pace: float | None = None,
        buttons: bool = True,
    ) -> None:
        self.controls = dict(controls or {})
        self.state = "idle"  # then running, paused, done, stopped or failed
        self.error: Exception | None = None
        self.snapshot: Any = None  # the last one drawn
        self._work, self._draw, self._progress, self._live, self._pace = work, draw, progress, live, pace
        self._worker = ThreadPoolExecutor(1)  # one thread, so that a dragged slider cannot pile up work
        self._task: asyncio.Task[None] | None = None
        self._paced, self._steps_left = False, inf
        self._woken, self._at_rest = asyncio.Event(), asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):  # outside a notebook, the first request brings the loop
            self._loop = asyncio.get_running_loop()

        actions = {"Run": self.run, "Pause": self.pause, "Step": self.step, "Stop": self.stop}
        self.buttons = {name: button(name, action) for name, action in actions.items()}
        self.buttons["Run"].button_style = "primary"
        self.bar = w.FloatProgress(max=1, layout={"width": "120px"})
        self.status, self.message = w.HTML(), w.HTML()
        shown = self.buttons if pace is not None else ("Run", "Stop")
        bar = [*(self.buttons[name] for name in shown), self.bar] if buttons else []
        super().__init__([row(*bar, self.status), self.message])
        self.add_class("mcmikit-job")
        self._enter("idle")
        for control in self.controls.values():
            control.observe(lambda _change: self.soon(self._settings_changed), "value")

    def start(self) -> Self:
        """Start again, at full speed. Awaiting the job waits until it ends or pauses, and raises if it failed."""
        self.soon(self._begin, False, inf)
        return self

    def run(self) -> None:
        """Go on if paused, and otherwise start again, at the reader's pace."""
        self.soon(lambda: (self._allow if self.state == "paused" else self._begin)(True, inf))

    def step(self) -> None:
        """Draw one more snapshot, and pause."""
        self.soon(self._step)

    def pause(self) -> None:
        self.soon(lambda: self._allow(False, 0) if self.state == "running" else None)

    def stop(self) -> None:
        self.soon(self._stop)

    def say(self, text: str, kind: str = "note") -> None:
        """Show a sentence below the buttons. `kind` is "note", "warning" or "error"."""
        colour = {"note": "inherit", "warning": "var(--jp-warn-color0)", "error": "var(--jp-error-color0)"}[kind]
        style = f"line-height: 1.4; border-left: 4px solid {colour}; padding: 2px 8px"
        self.message.value = text and f'<div class="mcmikit-{kind}" style="{style}">{html.escape(text)}</div>'

    def __await__(self) -> Generator[Any, None, None]:
        try:
            while self.state == "running":
                yield from self._at_rest.wait().__await__()
        except asyncio.CancelledError:  # the kernel was interrupted
            self.stop()
            raise
        if self.error:
            raise JobFailed(_sentence(self.error)) from self.error

    def soon(self, action: Callable[..., object], *args: Any) -> None:
        """Act on the cell's event loop, where jobs draw. JupyterLab can deliver clicks on a thread of their own."""
        here = None
        with suppress(RuntimeError):
            here = asyncio.get_running_loop()
        self._loop = self._loop or asyncio.get_running_loop()
        if here is self._loop:
            action(*args)
        else:
            self._loop.call_soon_threadsafe(action, *args)

    @property
    def is_active(self) -> bool:
        return self.state in ("running", "paused")

    def _settings_changed(self) -> None:
        if self.is_active:
            self._begin(self._paced, self._steps_left or 1)
        elif self._live:
            self.start()
        else:
            self.say("The settings have changed. Press Run to use them.")

    def _step(self) -> None:
        if self.is_active:
            self._allow(False, 1 if self._steps_left == inf else self._steps_left + 1)
        else:
            self._begin(False, 1)

    def _stop(self) -> None:
        if self._task and self.is_active:
            self._task.cancel()
            self._enter("stopped")
            self.say("Stopped before the end.")

    def _begin(self, paced: bool, steps: float) -> None:
        if self._task:
            self._task.cancel()
        self.error, self.bar.value = None, 0
        self.say("")
        self._allow(paced, steps)
        self._task = asyncio.create_task(self._drain({name: each.value for name, each in self.controls.items()}))

    def _allow(self, paced: bool, steps: float) -> None:
        self._paced, self._steps_left = paced, steps
        self._woken.set()
        self._enter("running" if steps else "paused")

    def _enter(self, state: str) -> None:
        self.state = state
        (self._at_rest.clear if state == "running" else self._at_rest.set)()
        self.buttons["Pause"].disabled, self.buttons["Stop"].disabled = state != "running", not self.is_active
        self._dom_classes = ("mcmikit-job", f"mcmikit-{state}")

    async def _drain(self, values: dict[str, Any]) -> None:
        def snapshots() -> Generator[Any, None, None]:
            yield from self._work(**values)

        heard = _listen_for_warnings()
        generator, context = snapshots(), copy_context()

        def in_worker(function: Callable[..., Any], *args: Any) -> Future[Any]:
            return self._worker.submit(lambda: context.run(function, *args))

        coming = asyncio.wrap_future(in_worker(next, generator, _END))
        due = time.monotonic() + _FRAME_SECONDS  # quick work ends within a frame, and so is drawn once
        next_beat = 0.0  # when the reader's pace allows another snapshot
        try:
            while (snapshot := await coming) is not _END:
                if self._paced:
                    await self._sleep(next_beat - time.monotonic())
                while not self._steps_left:
                    self._enter("paused")
                    await self._sleep(None)
                self._steps_left -= 1
                coming = asyncio.wrap_future(in_worker(next, generator, _END))
                await asyncio.wait([coming], timeout=max(0, due - time.monotonic()))
                has_next = coming.done() and not coming.exception() and coming.result() is not _END
                if not has_next or self._paced or self._steps_left < inf or time.monotonic() >= due:
                    due = self._show(snapshot, heard)
                    next_beat = time.monotonic() + (self._pace or 0)
            self._warn(heard)
            self.bar.value = 1
            self._enter("done")
        except Exception as error:
            self.error = error
            self.say(_sentence(error), "error")
            self._enter("failed")
        finally:
            coming.cancel()
            with suppress(RuntimeError):  # Python is shutting down
                in_worker(generator.close)

    async def _sleep(self, seconds: float | None) -> None:
        """Wait, but no longer than until the next button."""
        self._woken.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()

    def _show(self, snapshot: Any, heard: list[str]) -> float:
        """Draw, and return when the next drawing is due. Drawing gets at most a third of the time."""
        began, self.snapshot = time.monotonic(), snapshot
        self._draw(snapshot)
        if self._progress:
            self.bar.value, words = self._progress(snapshot)
            self.status.value = html.escape(words)
        self._warn(heard)
        return began + max(_FRAME_SECONDS, 3 * (time.monotonic() - began))

    def _warn(self, heard: list[str]) -> None:
        if heard:
            self.say(" ".join(list(dict.fromkeys(heard))[:3]), "warning")


def button(label: str, action: Callable[[], object]) -> w.Button:
    made = w.Button(description=label, layout={"width": "auto", "min_width": "70px"})
    made.on_click(lambda _button: action())
    return made


def row(*children: w.Widget) -> w.HBox:
    """Widgets side by side, which wrap on a narrow page."""
    return w.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def _sentence(problem: object) -> str:
    """A ValueError or a warning is written for the reader. Any other error needs its name to make sense."""
    text = " ".join(str(problem).split())
    return text if text and isinstance(problem, ValueError | Warning) else f"{type(problem).__name__}: {text}"


def _show_warning(otherwise: Callable[..., None], message: Warning, *where: Any) -> None:
    if (heard := _heard.get(None)) is None:
        otherwise(message, *where)
    else:
        heard.append(_sentence(message))


def _listen_for_warnings() -> list[str]:
    """Collect this context's warnings. `catch_warnings(record=True)` would take those of every thread."""
    if getattr(warnings.showwarning, "func", None) is not _show_warning:
        warnings.showwarning = partial(_show_warning, warnings.showwarning)
    with warnings.catch_warnings():  # makes Python forget which warnings it has already shown once
        _heard.set([])
    return _heard.get()
