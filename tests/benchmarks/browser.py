"""Times the MCMI explorer from a move of its slider to the painted chart: `python tests/benchmarks/browser.py`.

The clock is the page's own. It needs the `test` extra and Chromium. The target is 200 ms.
"""

import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "browser"))

from harness import Notebook, chromium, jupyterlab

from mcmikit.datasets import SAMPLES

MOVES = [+1, +1, -1, -1, -1, +1] * 2
# Every move ends in a new frame, except on genotypes, where bins change nothing. There the job's end counts.
TIME_A_MOVE = """(lab, key) => new Promise(resolve => {
    const [chart, job] = [lab.querySelector('.mcmikit-chart'), lab.querySelector('.mcmikit-job')];
    const began = performance.now();
    let last;
    const note = () => requestAnimationFrame(() => setTimeout(() => last = performance.now()));
    const watcher = new MutationObserver(note);
    watcher.observe(chart, {attributeFilter: ['data-frame']});
    watcher.observe(job, {attributeFilter: ['class']});
    lab.querySelector('.noUi-handle').dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
    const poll = setInterval(() => {
        if (job.matches('.mcmikit-done') && performance.now() - last > 500) {
            clearInterval(poll);
            watcher.disconnect();
            resolve(last - began);
        }
    }, 50);
})"""


def main():
    with tempfile.TemporaryDirectory() as home, jupyterlab(Path(home)) as server, chromium() as browser:
        notebook = Notebook(browser, server, "02_mcmi")
        notebook.run_all()
        explorer = notebook.lab()
        explorer.root.scroll_into_view_if_needed()
        print(f"{'data':18}{'median ms':>10}{'worst ms':>10}")
        for name in SAMPLES:
            explorer.choose("Data", name)
            times = [explorer.root.evaluate(TIME_A_MOVE, "ArrowRight" if move > 0 else "ArrowLeft") for move in MOVES]
            times = times[1:]  # the first move also waits for the data to load
            print(f"{name:18}{statistics.median(times):10.0f}{max(times):10.0f}")
        notebook.close()


if __name__ == "__main__":
    main()
