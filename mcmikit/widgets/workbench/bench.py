"""The five steps, and which results each control outdates."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as w

from ...bundled import folder
from ...charts.evidence import to_img
from ...datasets import sheet_names
from ...inputs import some
from ...report import page
from ...report.analysis import Analysis, Stage, stages
from ...report.overview import Overview
from ...report.settings import Reading
from ..job import button, row
from ..lab import Lab
from .form import Form, menu, number, offer
from .scoring import Scoring
from .step import Step, says
from .take_away import TakeAway
from .transfer import Download, FileChoice, passing_folder

_TITLES = ("1 Read", "2 Look and prepare", "3 Select", "4 Judge", "5 Take away", "New samples")
_BINDER = (
    "This notebook runs on Binder, a public service. Upload nothing confidential. "
    "Uploads and results are erased when it idles, so download what you want to keep."
)


class Workbench(Lab):
    """Read a file, prepare it, select a panel, judge it, and take the results away, with no code.

    `path`, `samples` and `target` fill in the first step. `analysis` is the result, for use in later cells.

    >>> Workbench()
    <Workbench: run this cell to use it>
    """

    def __init__(self, path: Any = None, samples: Any = None, target: str | None = None) -> None:
        self.reading: Reading | None = None
        self.overview: Overview | None = None
        self.analysis: Analysis | None = None
        self.form, self._uploads, self._download = Form(), passing_folder(self), Download()
        self._wanted, self._is_quiet = target, False
        self.data = FileChoice("data", self._uploads / "data", multiple=True)
        self.sheet = FileChoice("sample sheet", self._uploads / "sheet")
        self.read, self.look = Step(self._read, self._draw_reading), Step(self._look, self._draw_overview)
        self.select = Step(self._select, self._draw_analysis, "Select and judge", _share_done)
        self.permute = Step(self._permute, self._draw_test, "Test", _share_done)
        self.plot, self._files = Step(self._plot, self._draw_plot), TakeAway(self._download, lambda: self.analysis)
        self.scoring = Scoring(self._uploads, self._download, lambda: self.analysis.panel if self.analysis else None)
        self._colour = menu("Colour by")
        self._permutations, self._estimate = number("Permutations", 199, 19, 9999), w.HTML()
        self._verdict, self._evidence, self._read_notes = w.HTML(), w.HTML(), w.HTML()
        self._set_aside = button("Remove it from the features", self._remove_giveaways)
        super().__init__(self.read, controls=row())
        self.tabs = w.Tab(self._pages(), titles=_TITLES)
        self.children = [self.tabs, self._download]
        self.data.choose(path)
        self.sheet.choose(samples)

        stages_of = {"data": self.data, "samples": self.sheet} | self.form.reading | self.form.controls
        for name, control in (stages_of | {"colour": self._colour, "permutations": self._permutations}).items():
            control.observe(partial(self._noticed, name), "value")
        self._show_state()
        if path is not None:
            self.read.start()

    async def show(self, run: bool = True) -> None:
        """Display the workbench. Given a file and a target, wait for the analysis too, unless `run` is false."""
        await super().show(run=False)
        for step in (self.read, self.look, self.plot):
            await step
        if run and self.overview:
            await self.select.start()

    def _pages(self) -> list[w.VBox]:
        form = self.form
        self._arranging = w.VBox(
            [
                form.row("target", "task", "positive"),
                form.row("leave_out"),
                form.row("qc", "max_rsd", "groups"),
                form.row("covariates", "adjust"),
                form.row("to_features"),
                form.row("to_samples", "missing"),
                says("Covariates, such as batch or age, are what the panel must beat. To make a feature the target "
                      "or a covariate, first name it under Not features."),
            ]
        )  # fmt: skip
        self._plot_box = w.VBox([self._colour, self.plot, self.plot.result])
        luck = "Could it be luck? The permutation test repeats everything on shuffled targets."
        testing = says(luck), row(self._permutations, self._estimate), self.permute, self.permute.result
        self._judged = w.VBox([self._verdict, *testing, self._evidence])
        self._waiting = [says("") for _ in range(4)]
        pages = [
            [
                *[says(_BINDER, "caution")] * any(name.startswith("BINDER_") for name in os.environ),
                self.data,
                self.sheet,
                button("Use the practice file", self._use_practice_file),
                form.row(*form.reading),
                self.read,
                self.read.result,
                self._arranging,
                self.look,
                self._read_notes,
            ],
            [
                form.row("max_missing", "normalise", "reference", "logs"),
                self._waiting[0],
                self.look.message,
                self.look.result,
                self._set_aside,
                self._plot_box,
            ],
            [
                form.row("method", "k", "keep"),
                form.row("cv", "n_subsamples", "random_state"),
                self._waiting[1],
                self.select,
                self.select.result,
            ],
            [self._waiting[2], self._judged],
            [self._waiting[3], self._files],
        ]
        for at, parts in enumerate(pages[:-1], 1):
            parts.append(button(f"Next: {_TITLES[at][2:]}", lambda at=at: setattr(self.tabs, "selected_index", at)))  # type: ignore[misc]
        boxes = [*map(w.VBox, pages), self.scoring]
        for box in boxes:
            for part in (part for part in box.children if isinstance(part, w.Button)):
                part.layout.align_self = "flex-start"
        return boxes

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set controls without outdating anything."""
        self._is_quiet = True
        try:
            yield
        finally:
            self._is_quiet = False

    def _noticed(self, name: str, _change: Any) -> None:
        if not self._is_quiet:
            self.read.soon(self._changed, name)

    def _changed(self, name: str) -> None:
        """Clear what this control outdates, and redo the quick steps."""
        if name == "colour":
            self.plot.start()
            return
        self.permute.clear()
        self._files.step.clear()
        if name == "permutations":
            if self.analysis:
                self._take(replace(self.analysis, test=None))
            return
        self.select.clear()
        self._take(None)
        if name not in self.form.selecting:
            self.look.clear()
            self.plot.clear()
            self.overview, self._read_notes.value = None, ""
        with self._quietly():
            self.form.logs_are_chosen |= name == "logs"
            if name == "data":
                self._wanted = None
                self.form.forget()
                self.form.reading["sheet"].index = self.form.reading["orientation"].index = 0
            if name in ("target", "task"):
                self.form.forget_classes(and_kind=name == "target")
            if name in ("data", "samples", *self.form.reading):
                self.reading = None
                self.read.clear()
                if self.data.value:
                    self.read.start()
            elif name in self.form.arranging:
                self._arrange()
            self.form.enable()
        self._show_state()

    def _arrange(self) -> None:
        if self.reading:
            self.form.offer_columns(self.reading.data, self._wanted)
            self._wanted = None
            self.form.enable()
            if self.form.controls["target"].value is not None:
                self.look.start()
            else:
                self.look.say("Choose the target: what the markers should predict.")

    def _show_state(self) -> None:
        shown = {
            self._arranging: self.reading,
            self._plot_box: self.overview,
            self._set_aside: self.overview and self.overview.giveaways,
            self.select: self.overview,
            self._judged: self.analysis,
            self._files: self.analysis,
        }
        for part, condition in shown.items():
            part.layout.display = None if condition else "none"
        first = "" if self.overview else "This needs data and a target that work: see steps 1 and 2."
        later = first or ("" if self.analysis else "There are no results for these settings yet: run step 3.")
        for place, words in zip(self._waiting, (first, first, later, later), strict=True):
            place.value = words and page.fragment(page.text(words))

    def _read(self) -> Iterator[tuple[Reading, list[str], bool]]:
        """The sheets come first, so that another can be chosen if this one is no table."""
        options: Any = {name: control.value or None for name, control in self.form.reading.items()}
        reading = Reading(self.data.value, self.sheet.value, **options, uploads=self._uploads)
        yield reading, (sheets := sheet_names(reading.path)), False
        _ = reading.data, reading.checksums
        yield reading, sheets, True

    def _draw_reading(self, snapshot: tuple[Reading, list[str], bool]) -> None:
        reading, sheets, is_read = snapshot
        self.read.say("" if is_read else "Reading…")
        with self._quietly():
            offer(self.form.reading["sheet"], [("automatic", None), *((name, name) for name in sheets)])
            if is_read:
                self.reading = reading
                self.read.write(page.as_read(reading.data))
                self.form.offer_qc(reading.data)
                self._arrange()
        self._show_state()

    def _look(self) -> Iterator[Overview]:
        assert self.reading
        yield Overview.of(self.reading, self.form.settings())

    def _draw_overview(self, overview: Overview) -> None:
        self.overview, before = overview, overview.reading.data.notes
        with self._quietly():
            self.form.follow(overview)
            columns = [name for name, column in overview.data.samples.items() if column.nunique() > 1]
            offer(self._colour, [(str(overview.settings.target), None), *((name, name) for name in columns)])
        notes = page.items(note for note in overview.data.notes if note not in before)
        self._read_notes.value = page.fragment(page.text(" ".join(overview.facts[:2])), notes)
        self.look.write(page.summary(overview))
        self._set_aside.description = f"Remove {some(overview.giveaways, 2)} from the features"
        self._show_state()
        self.plot.start()

    def _use_practice_file(self) -> None:
        self.sheet.choose(None)
        self.data.choose(folder("data_samples") / "practice_messy.csv")

    def _remove_giveaways(self) -> None:
        names = self.form.controls["to_samples"]
        names.value = "\n".join([names.value, *(self.overview.giveaways if self.overview else [])]).strip()

    def _plot(self) -> Iterator[Any]:
        assert self.overview
        yield to_img(self.overview.pca(self._colour.value))

    def _draw_plot(self, picture: str) -> None:
        self.plot.write(picture)
        self._show_state()

    def _select(self) -> Iterator[Any]:
        assert self.overview
        chosen = self.form.settings()
        later = {name: getattr(chosen, name) for name in self.form.selecting}
        for stage in stages(replace(self.overview, settings=replace(self.overview.settings, **later))):
            if isinstance(stage, Analysis):
                yield Stage("Drawing", (99, 100))
                yield stage, page.evidence(stage)
            else:
                yield stage

    def _draw_analysis(self, snapshot: Any) -> None:
        if not isinstance(snapshot, Stage):
            self.permute.clear()
            self._evidence.value = page.fragment(snapshot[1])
            self._take(snapshot[0])

    def _permute(self) -> Iterator[Any]:
        assert self.analysis
        for analysis in self.analysis.permutations(self._permutations.value):
            done, total = analysis.progress
            yield Stage(f"Permutation {done} of {total}", analysis.progress)
        yield analysis, page.permutations(analysis)

    def _draw_test(self, snapshot: Any) -> None:
        if not isinstance(snapshot, Stage):  # a test stopped when its p-value pleases would be no test
            self.permute.write(snapshot[1])
            self._take(snapshot[0])

    def _take(self, analysis: Analysis | None) -> None:
        is_new, self.analysis = (analysis and analysis.panel) is not (self.analysis and self.analysis.panel), analysis
        if analysis:
            self.select.write(page.selection(analysis))
            self._verdict.value = self.select.result.value
            self._estimate.value = f"will take about {_duration(analysis.seconds * self._permutations.value)}"
        else:
            self._verdict.value = self._evidence.value = ""
        if is_new and not self.scoring.panel.value:
            self.scoring.refresh()
        self._show_state()


def _share_done(snapshot: Any) -> tuple[float, str]:
    return (snapshot.progress[0] / snapshot.progress[1], snapshot.words) if isinstance(snapshot, Stage) else (1, "Done")


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.0f} h"
