"""What every notebook widget is built on."""

from typing import Any, ClassVar

import ipywidgets as w
from IPython.core.getipython import get_ipython
from IPython.display import display

from .job import Job, row


class Lab(w.VBox):
    """A job's controls and buttons above whatever it draws on. A notebook cell ends with `await lab.show()`.

    The controls stand in one wrapping row, unless `controls` gives another arrangement.

    >>> label = w.Label()
    >>> def work(n):
    ...     yield f"{n} squared is {n * n}"
    >>> Lab(Job(work, lambda text: setattr(label, "value", text), {"n": w.IntSlider(3)}), label)
    <Lab: run this cell to use it>
    """

    _by_cell: ClassVar[dict[tuple[type, Any], "Lab"]] = {}

    def __init__(self, job: Job, *outputs: w.Widget, controls: w.Widget | None = None) -> None:
        self.job = job
        for control in job.controls.values():
            if hasattr(control, "description") and hasattr(getattr(control, "style", None), "description_width"):
                control.style.description_width = "initial"  # or long labels are cut off
        super().__init__([controls or row(*job.controls.values()), job, *outputs])
        self.add_class("mcmikit-lab")

    async def show(self, run: bool = True) -> None:
        """Display the widget and wait for its first result, so that a failure fails the cell."""
        request = getattr(get_ipython(), "parent_header", None) or {}
        cell = type(self), request.get("metadata", {}).get("cellId")
        older = self._by_cell.get(cell)
        if older and older.job.is_active:  # the cell was run again, and its old widget is off the page
            older.job.stop()
        self._by_cell[cell] = self
        display(self)
        if run:
            await self.job.start()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: run this cell to use it>"
