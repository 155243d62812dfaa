"""Where the files that ship with the package are."""

from pathlib import Path
from typing import Literal


def folder(name: Literal["data_samples", "notebooks"]) -> Path:
    """Return a folder that ships with mcmikit.

    A wheel holds it inside the package. An editable install leaves it at the top of the checkout.

    >>> (folder("data_samples") / "srbct.csv.gz").exists()
    True
    """
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name
