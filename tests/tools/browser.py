"""Drives Chromium through the dashboard, and keeps account of what its console says."""
import os
import re
import shutil
from pathlib import Path
from typing import Any

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

from places import wait_for

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PATIENCE_SECONDS = 40


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise RuntimeError(f"{name} is not on the PATH; ./run test installs it")
    return path


class Browser:
    def __init__(self, folder: Path, width: int = 1440, height: int = 900) -> None:
        self.downloads = folder / "downloads"
        options: Any = Options()
        options.binary_location = program("chromium")
        # Chromium has no sandbox for root, and refuses to start unless told to do without.
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.add_argument(f"--user-data-dir={folder / 'profile'}")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        options.add_experimental_option(
            "prefs", {"download.default_directory": str(self.downloads)})
        self.driver: Any = WebDriver(service=Service(program("chromedriver")), options=options)
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *exception: object) -> None:
        self.driver.quit()

    def open(self, url: str) -> None:
        """Loads the page afresh, even if only the part after the # is new."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def go(self, view: str) -> None:
        """Follows a link within the page, and waits until that view has all its data."""
        self.driver.execute_async_script("""const [view, done] = arguments;
            location.hash = `#/${view}`;
            requestAnimationFrame(() => requestAnimationFrame(done));""", view)
        wait_for(lambda: self.all("main") and not self.all("[aria-busy]"), view, PATIENCE_SECONDS)

    def all(self, selector: str) -> list[WebElement]:
        return list(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def find(self, selector: str, text: str = "") -> WebElement:
        """Waits for an element that shows that text."""
        def found() -> Any:
            return self.driver.execute_script("""const [selector, text] = arguments;
                return [...document.querySelectorAll(selector)].find(
                    (element) => (element.innerText ?? "").includes(text));""", selector, text)

        try:
            element: WebElement = wait_for(found, selector, PATIENCE_SECONDS)
        except TimeoutError:
            raise TimeoutError(f"no {selector} shows '{text}' in:\n{self.text('body')}") from None
        return element

    def click(self, selector: str, text: str = "") -> None:
        try:
            self.find(selector, text).click()
        except StaleElementReferenceException:  # a live update came between the two
            self.find(selector, text).click()

    def fill(self, **fields: str) -> None:
        for name, value in fields.items():
            field: Any = self.find(f"input[name={name}]")
            field.clear()
            field.send_keys(value)

    def text(self, selector: str = "main") -> str:
        return str(self.driver.execute_script(
            "return document.querySelector(arguments[0]).innerText", selector))

    def complaints(self, *expected: str) -> list[str]:
        """The console's warnings and errors since the last call, but for those that match."""
        messages = [entry["message"] for entry in self.driver.get_log("browser")]
        return [text for text in messages if not any(re.search(each, text) for each in expected)]
