import os

import pytest

from tests.support.programs import lacking, need
from tests.web.serving import Dashboard

# Keep Chromium from calling anywhere but the page.
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture
def web(home):
    return Dashboard(home)


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("ARC_TEST_CHROMIUM") or need("chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        lacking("needs the Python package playwright")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()
