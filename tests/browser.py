"""Headless Chromium, for the tests of pages."""

import os
from contextlib import contextmanager

import pytest

from .support import require_program

LAPTOP, PHONE = (1280, 800), (375, 700)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server"
)


@contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = require_program("chromium")
    for flag in FLAGS.split():
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # As root it will not start otherwise.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.ChromeService(require_program("chromedriver"))
    with webdriver.Chrome(options, service) as browser:
        yield browser


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def resize(browser, size):
    metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def text_of(browser, selector):
    return browser.execute_script("return document.querySelector(arguments[0]).innerText", selector)


def assert_sound(browser):
    """Nothing on the console, every picture decoded, and no sideways scrolling at either width."""
    for size in (LAPTOP, PHONE):
        resize(browser, size)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= size[0]
    shown = "[...document.images].filter(image => !image.hidden && image.complete)"
    assert browser.execute_script(f"return {shown}.every(image => image.naturalWidth > 0)")
    assert browser.get_log("browser") == []
