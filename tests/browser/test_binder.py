"""Binder's settings, on a server that uses them."""

import json
import shutil
from pathlib import Path
from urllib.request import Request, urlopen

import harness


def test_a_fourth_kernel_replaces_an_earlier_one(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "binder", tmp_path / "config")
    with harness.jupyterlab(tmp_path) as server:

        def kernels(method):
            request = Request(
                f"{server.url}/api/kernels", None, {"Authorization": f"token {server.token}"}, method=method
            )
            with urlopen(request) as answer:
                return json.load(answer)

        started = [kernels("POST")["id"] for _ in range(4)]
        running = {kernel["id"] for kernel in kernels("GET")}
    assert len(running) == 3
    assert started[-1] in running
