"""The memory of JupyterLab and its kernels as the nine notebooks are run and closed in turn, with Binder's settings."""

import json
import os
import sys
import tempfile
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "browser"))

from harness import Notebook, chromium, jupyterlab  # noqa: E402


def megabytes():
    children = psutil.Process().children(recursive=True)
    return sum(child.memory_info().rss for child in children if "python" in child.name()) / 1e6


def main():
    os.environ["MALLOC_ARENA_MAX"] = "2"
    culling = json.loads((ROOT / "binder" / "jupyter_server_config.json").read_text())["MappingKernelManager"]
    options = [f"--MappingKernelManager.{name}={value}" for name, value in culling.items()]
    with tempfile.TemporaryDirectory() as home, jupyterlab(Path(home), *options) as server, chromium() as browser:
        for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
            notebook = Notebook(browser, server, path.stem)
            notebook.run_all()
            print(f"{path.stem:18} {megabytes():6.0f} MB in all", flush=True)
            notebook.page.close()  # the browser's tab, which leaves the kernel for the server to cull


if __name__ == "__main__":
    main()
