"""The size of a report of 32,000 facts, and how long its filters take in headless Chromium."""

import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from perf.browser import open_browser
from perf.harness import report_target, timed
from perf.xtc_run import write_run
from sgeval import score
from sgeval.render.report.writing import write_report

FACTS = 32_000
MOST_MB = 15
MOST_MS = 200
_REPEATS = 5
_FILTERS = [
    ("q", "dog red"),
    ("q", "e"),
    ("quadrant", "UD"),
    ("kind", "relation"),
    ("failed", "g"),
    ("sort", "aw_ccta"),
]

# From the user's input to the new list, laid out.
_TIMER = """([name, value]) => {
  const control = document.getElementById("filters").elements[name];
  const apply = (text) => {
    control.value = text;
    control.dispatchEvent(new Event("input", { bubbles: true }));
    document.body.getBoundingClientRect();
  };
  const start = performance.now();
  apply(value);
  const found = [performance.now() - start, document.getElementById("count").textContent];
  apply("");
  return found;
}"""
_VIEW_TIMER = """(view) => {
  const start = performance.now();
  history.pushState(null, "", `#view=${view}`);
  dispatchEvent(new Event("popstate"));
  document.body.getBoundingClientRect();
  return performance.now() - start;
}"""


def main() -> None:
    with TemporaryDirectory() as scratch, open_browser() as browser:
        source, report = Path(scratch) / "xtc", Path(scratch) / "report.html"
        write_run(source, FACTS)
        run = score("xtc", source, output=Path(scratch) / "run")
        seconds, _ = timed(lambda: write_report([run], report, images=False))
        size = report.stat().st_size / 1e6
        print(f"{len(run.facts)} facts: {size:.1f} MB with its plots, written in {seconds:.1f} s")
        page = browser.new_page()
        print(f"opens in {timed(lambda: page.goto(f'{report.as_uri()}#view=facts'))[0]:.2f} s")
        slowest = 0.0
        for name, value in _FILTERS:
            times, counts = zip(*(page.evaluate(_TIMER, [name, value]) for _ in range(_REPEATS)), strict=True)
            print(f"{name}={value}: {counts[0]}; first {times[0]:.0f} ms, median {statistics.median(times):.0f} ms")
            slowest = max(slowest, *times)
        for view in ("scenes", "scenes&q=dog+red"):
            print(f"{view}: {page.evaluate(_VIEW_TIMER, view):.0f} ms")
    report_target(f"Under {MOST_MB} MB without images", size < MOST_MB)
    report_target(f"Every filter under {MOST_MS} ms (the slowest took {slowest:.0f})", slowest < MOST_MS)


if __name__ == "__main__":
    main()
