"""Headless Chromium. Screenshots go to the build folder's `screenshots`."""

import pytest
from harness import PROGRAMS, SAMPLE, ffmpeg, program_or_skip, wait_until
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

SCREENSHOTS = PROGRAMS.parent / "screenshots"


class Page:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def new_tab(self):
        self.driver.switch_to.new_window("tab")
        behaviour = {"behavior": "allow", "downloadPath": str(self.downloads)}
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    def open(self, server, width=900, scheme="light", with_token=False):
        size = {"width": width, "height": 760, "deviceScaleFactor": 1, "mobile": width < 500}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        self.driver.get(server.library_address if with_token else server.address)
        wait_until(lambda: self.find("#start").is_displayed() or self.find("#key-form").is_displayed())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent).join(' ')", selector
        )

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def word(self, text):
        return self.driver.find_element("xpath", f"//span[starts-with(., '{text}')]")

    def upload(self, path):
        self.find("#files").send_keys(str(path))
        self.wait_for_end()

    def wait_for_end(self):
        wait_until(lambda: set(self.text(".close").split()) == {"Remove"})

    def download(self, name):
        Select(self.find(".format")).select_by_value(name)
        self.find(".download").click()
        path = wait_until(lambda: next((one for one in self.downloads.glob(f"*.{name}") if one.stat().st_size), None))
        text = path.read_text()
        path.unlink()
        return path.name, text

    def photograph(self, name):
        SCREENSHOTS.mkdir(exist_ok=True)
        self.driver.save_screenshot(SCREENSHOTS / f"{name}.png")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    ffmpeg("-i", SAMPLE, "-af", "adelay=1000", folder / "microphone.wav")
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",  # Chromium's sandbox does not work as root.
        "--disable-dev-shm-usage",
        "--disable-gpu",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-audio-output",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={folder / 'microphone.wav'}%noloop",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(options, webdriver.ChromeService(program_or_skip("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    opened = Page(browser, tmp_path)
    opened.new_tab()
    yield opened
    browser.execute_script("localStorage.clear()")
    # A request to another host would show here too, as a breach of the page's policy.
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []
