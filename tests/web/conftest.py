import os
import shutil

import pytest

from tests.web.page import Page

# Without these, Chromium calls its maker's servers.
QUIET = ["quic", "background-networking", "component-update", "sync", "gpu", "dev-shm-usage"]


def start_browser(profile):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "no-first-run", "window-size=1280,860", f"user-data-dir={profile}"]
    for flag in (
        *flags,
        *(f"disable-{name}" for name in QUIET),
        *["no-sandbox"] * (not os.geteuid()),
    ):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and its driver")
    with start_browser(tmp_path_factory.mktemp("profile")) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    browser.get("about:blank")
