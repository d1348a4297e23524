"""The dashboard's size, and its map in headless Chromium, which paints without a GPU."""
import statistics

from browser import Browser
from fabwatchd import Daemon
from measure import Bench, median_of

FILES = ("/", "/dashboard.js", "/dashboard.css", "/icon.svg")

# The canvas is painted as it is put on the page, so the frame after that shows the map.
NOTE_FIRST_MAP = """
    window.mapDrawn = new Promise((resolve) => new MutationObserver((changes, observer) => {
        if (!document.querySelector(".map canvas")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() / 1000)));
    }).observe(document, {childList: true, subtree: true}));"""

# Pans at every frame, with the whole fabric in view. The display's rate, 60 a second, is a floor.
TIME_FRAMES = """
    const done = arguments[0], canvas = document.querySelector(".map canvas"), times = [];
    (function frame() {
        const key = times.length % 2 ? "ArrowLeft" : "ArrowRight";
        canvas.dispatchEvent(new KeyboardEvent("keydown", {key}));
        if (times.push(performance.now() / 1000) <= 120) requestAnimationFrame(frame);
        else done(times.slice(1).map((time, index) => time - times[index]));
    })();"""


def measure_map(bench: Bench, browser: Browser, url: str, judged: bool) -> None:
    def load_seconds() -> float:
        browser.driver.execute_cdp_cmd("Network.clearBrowserCache", {})
        browser.open(f"{url}/#/map")
        return float(browser.driver.execute_async_script("mapDrawn.then(arguments[0])"))

    bench.figure("from loading to the map drawn", median_of(load_seconds, 5),
                 at_most=1 if judged else None)
    frames = browser.driver.execute_async_script(TIME_FRAMES)
    bench.figure("a frame while panning, median", statistics.median(frames))
    bench.figure("a frame while panning, 95th percentile", statistics.quantiles(frames, n=20)[-1],
                 at_most=0.033 if judged else None)
    if complaints := browser.complaints():
        raise RuntimeError(f"the browser complained: {complaints}")
    browser.driver.get("about:blank")


def run(bench: Bench) -> None:
    with Browser(bench.scratch(), 1920, 1080) as browser:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                                       {"source": NOTE_FIRST_MAP})
        for size in bench.sizes[1:]:
            with Daemon(bench.scratch(), "--demo", "--from", bench.dump(size)) as daemon:
                links = daemon.wait_for_sweeps(2)["links"]
                bench.heading(f"Dashboard: {size} fabric, {links:,} links, at 1920 by 1080")
                measure_map(bench, browser, daemon.url, size == "reference")
                if size == "reference":
                    packed = sum(len(daemon.request(path, headers={"Accept-Encoding": "gzip"})[1])
                                 for path in FILES)
                    bench.figure("all its files, gzipped", packed / 1000, "KB", at_most=300)
