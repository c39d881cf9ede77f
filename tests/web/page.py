"""The real review server, and a real browser on it."""

import subprocess
from contextlib import contextmanager

from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys

from tests.support import NBWATCH, wait_for


@contextmanager
def review(root, *arguments, **options):
    """Yields the address that it prints."""
    command = [*NBWATCH, "review", "--root", root, *(arguments or ["--no-browser"])]
    with (
        open(root / "review.log", "w") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, **options
        ) as server,
    ):
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
    assert "Traceback" not in (root / "review.log").read_text()


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, address, screen=""):
        self.browser.get(address.replace("/?", f"/{screen}?"))

    def ask(self, expression):
        """None while a page is loading."""
        try:
            return self.browser.execute_script(
                f"return document.readyState == 'complete' ? {expression} : null"
            )
        except WebDriverException:
            return None

    def texts(self, selector):
        found = f"[...document.querySelectorAll({selector!r})].filter(e => e.checkVisibility())"
        return (
            self.ask(f"{found}.map(e => e.value && e.tagName == 'INPUT' ? e.value : e.innerText)")
            or []
        )

    def shows(self, selector, text):
        wait_for(lambda: any(text in each for each in self.texts(selector)))

    def press(self, *keys):
        wait_for(lambda: self.ask("true"))
        ActionChains(self.browser).send_keys(*keys).perform()

    def undo(self):
        ActionChains(self.browser).key_down(Keys.CONTROL).send_keys("z").key_up(
            Keys.CONTROL
        ).perform()

    def click(self, selector, number=0):
        self.browser.find_elements("css selector", selector)[number].click()
