"""Run notebooks and save them with their text and pictures: `python tests/refresh_notebooks.py 02_mcmi ...`.

With no name it refreshes all. Widget state, stderr and timings are left out, and a path of this machine is an error.
"""

import re
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).resolve().parent.parent / "notebooks"
ENDED_PROGRESS_BAR = {"text/html": ""}
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata = nbformat.from_dict(METADATA)
    with tempfile.TemporaryDirectory() as empty:
        client = NotebookClient(notebook, record_timing=False, store_widget_state=False, coalesce_streams=True)
        client.execute(cwd=empty)
    notebook.metadata = nbformat.from_dict(METADATA)
    local = re.compile("|".join(re.escape(f"{place}/") for place in (NOTEBOOKS.parent, Path.home(), sys.prefix, empty)))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            cell.outputs = [output for output in cell.outputs if output.get("data") != ENDED_PROGRESS_BAR]
            for output in cell.outputs:
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
            if found := local.search(str(cell.outputs)):
                sys.exit(f"{path.name} was not saved: cell {cell.execution_count} shows the path {found[0]}")
    nbformat.write(notebook, path)


if __name__ == "__main__":
    named = [NOTEBOOKS / f"{Path(name).stem}.ipynb" for name in sys.argv[1:]]
    for path in named or sorted(NOTEBOOKS.glob("*.ipynb")):
        refresh(path)
        print(f"Refreshed {path.name}")
