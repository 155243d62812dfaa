"""The `mcmikit` command: copy the notebooks to a folder, and open JupyterLab there."""

import argparse
import os
from importlib.metadata import version
from pathlib import Path

from .bundled import folder

FIRST_NOTEBOOK = "00_start_here.ipynb"


def copy_notebooks(destination: Path) -> list[str]:
    """Copy the notebooks that `destination` lacks, and return the names of those that differ there and were kept."""
    destination.mkdir(parents=True, exist_ok=True)
    kept = []
    for source in sorted(folder("notebooks").glob("*.ipynb")):
        copy, content = destination / source.name, source.read_bytes()
        if not copy.exists():
            copy.write_bytes(content)  # not its permissions, which may be read-only
        elif copy.read_bytes() != content:
            kept.append(source.name)
    return kept


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="mcmikit",
        description="Copy the mcmikit notebooks to a folder and open JupyterLab there. No file is ever overwritten.",
        epilog="Other options, such as --no-browser and --port=8890, go to JupyterLab.",
        allow_abbrev=False,
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--folder", type=Path, default="mcmikit-notebooks", metavar="DIR", help="where to work (default: %(default)s)"
    )
    where.add_argument("--copy-only", type=Path, metavar="DIR", help="copy the notebooks into DIR, and stop")
    parser.add_argument("--version", action="version", version=f"mcmikit {version('mcmikit')}")
    options, for_jupyter = parser.parse_known_args(argv)
    if for_jupyter and (options.copy_only or not for_jupyter[0].startswith("-")):
        parser.error(f"unrecognized arguments: {' '.join(for_jupyter)}")

    destination = (options.copy_only or options.folder).expanduser().resolve()
    try:
        kept = copy_notebooks(destination)
    except OSError as error:
        parser.exit(1, f"mcmikit: cannot write to {destination} ({error.strerror}). Name another folder.\n")
    print(f"The notebooks are in {destination}")
    for name in kept:
        print(f"Kept your changed {name}. For a fresh copy, rename it and run this again.")
    if not options.copy_only:
        from jupyterlab.labapp import LabApp

        os.chdir(destination)
        # In a container the only user is often root. The token and the loopback address stay as Jupyter sets them.
        LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}", "--allow-root", *for_jupyter])
