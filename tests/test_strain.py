"""What a workshop does to an installation. The widgets' cases are in test_widgets.py and browser/."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tables import signal

import mcmikit as mk

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, fork or file modes")
TINY = "import mcmikit as mk; print(mk.__file__, mk.mutual_info([[0], [0], [1], [1]], [0, 0, 1, 1])[0])"


def start(code, cwd=None, **environment):
    options = {"env": os.environ | environment, "cwd": cwd, "encoding": "utf-8"}
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def test_six_processes_compile_into_one_empty_cache(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "caché vide")}
    outputs = [process.communicate() for process in [start(TINY, **cache) for _ in range(6)]]
    assert [out.split()[-1:] for out, _ in outputs] == [["1.0"]] * 6
    assert any("is compiling" in err for _, err in outputs)
    out, err = start(TINY, **cache).communicate()
    assert out.split()[-1] == "1.0"
    assert "is compiling" not in err


@posix_only
def test_an_install_with_nowhere_to_keep_a_cache(tmp_path):
    home = tmp_path / "lecture seule é"
    shutil.copytree(Path(mk.__file__).parent, home / "mcmikit", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = home / "mcmikit" / "kernels" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops root too, which file modes would not
    out, _ = start(
        TINY, home, **dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    ).communicate()
    assert out.startswith(str(home))
    assert out.split()[-1] == "1.0"


@posix_only
def test_interrupts_end_a_long_fit_and_the_next_fit_works():
    out, err = start("""
import signal, mcmikit as mk
signal.signal(signal.SIGALRM, signal.default_int_handler)
data = mk.load_sample("mice_snp")
expected = mk.FilterSelector("jmi", 5).fit(data.X, data.y).selected_
for attempt in range(20):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        while True:
            mk.FilterSelector("jmi", 10_000).fit(data.X, data.y)
    except KeyboardInterrupt:
        print(mk.FilterSelector("jmi", 5).fit(data.X, data.y).selected_ == expected)
""").communicate(timeout=300)
    assert out.split() == ["True"] * 20, err


def select():
    return mk.MCMI().fit(*signal(100, 20_000)).selected_


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own():
    expected = select()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(select).get(60) == expected
