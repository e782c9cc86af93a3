"""Times the page of `sheaf open` in Chromium: build/python/bin/python tests/bench/page.py"""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build" / "sheaf"
RUNS = 7

# From Enter in the editor to the frame in which the element has changed, by the page's own clock.
TIME_OF_EDIT = """selector => {
  const content = () => document.querySelector(selector).outerHTML;
  const before = content();
  window.taken = new Promise(resolve => addEventListener("keydown", ({timeStamp}) => {
    const look = () => content() === before ? requestAnimationFrame(look) : resolve(performance.now() - timeStamp);
    look();
  }, {once: true, capture: true}));
}"""

# The times between frames while the wheel turns by ten rows in each.
FRAME_TIMES = """async () => {
  const times = [];
  for (let i = 0; i < 200; ++i) {
    document.querySelector(".grid").dispatchEvent(new WheelEvent("wheel", {deltaY: 240}));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, i) => time - times[i]);
}"""


@contextmanager
def opened(browser: Browser, file: Path) -> Iterator[tuple[Page, float]]:
    """Gives the page, and the milliseconds from the command to its first cells. The browser is running already."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    start = time.perf_counter()
    command = [str(PROGRAM), "open", str(file), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        try:
            page.goto(server.stdout.readline())
            page.wait_for_function("() => document.querySelector('[role=gridcell]:is(.number, .text)')")
            yield page, (time.perf_counter() - start) * 1000
        finally:
            page.close()
            server.kill()


def first_cells(browser: Browser, file: Path) -> float:
    with opened(browser, file) as (_, taken):
        return taken


def go_to(page: Page, place: str) -> None:
    page.get_by_label("Name box").fill(place)
    page.keyboard.press("Enter")
    page.wait_for_timeout(200)


def edit(page: Page, place: str, text: str, selector: str) -> float:
    go_to(page, place)
    page.keyboard.type(text)
    page.wait_for_timeout(100)
    page.evaluate(TIME_OF_EDIT, selector)
    page.keyboard.press("Enter")
    return float(page.evaluate("window.taken"))


def million_cells(folder: Path) -> list[Path]:
    rows = (",".join(str(row * (column + 3) % 9973) for column in range(8)) for row in range(100_000))
    (folder / "data.csv").write_text("\n".join(rows) + "\n")
    sheet, xlsx = folder / "million.sheet", folder / "million.xlsx"
    sheet.write_text('table A1 from "data.csv"\nI1:I100000 = SUM(A1:H1)\nJ1:J100000 = I1 / MAX(I:I)\n')
    subprocess.run([PROGRAM, "convert", sheet, xlsx], check=True)
    return [sheet, xlsx]


def report(name: str, times: list[float]) -> None:
    print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} |")


def main() -> None:
    print("| Step | Median, ms | Worst, ms |\n| --- | --- | --- |")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for file in million_cells(Path(folder)):
            report(
                f"From the command to the first cells of a million, {file.suffix}",
                [first_cells(browser, file) for _ in range(RUNS)],
            )
        with opened(browser, ROOT / "sheets" / "adam.sheet") as (page, _):
            rates = [f"0.{run + 11}" for run in range(RUNS)]
            report(
                "From a new learning rate in `adam.sheet` to its cell",
                [edit(page, "Settings!B2", rate, "#B2 span") for rate in rates],
            )
            go_to(page, "Training!A:B")
            page.get_by_role("button", name="Chart").click()
            report("The same, to the new loss curve", [edit(page, "Settings!B2", rate, "aside img") for rate in rates])
        large = Path(folder, "large.sheet")
        large.write_text("A1:J1000000 = ROW() / COLUMN()\n")
        with opened(browser, large) as (page, _):
            page.wait_for_timeout(2000)
            report("A frame of fast scrolling over ten million cells", page.evaluate(FRAME_TIMES))


if __name__ == "__main__":
    main()
