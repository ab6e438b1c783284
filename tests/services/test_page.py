"""The page in headless Chromium. Screenshots go to the build folder's `screenshots`."""

import base64
import json

import pytest
from harness import DUTCH, PROGRAMS, SAMPLE, Server, ffmpeg, program_or_skip, spoken_in, wait_until, words_of
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

SCREENSHOTS = PROGRAMS.parent / "screenshots"


class Page:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def open(self, server, width=900, scheme="light"):
        size = {"width": width, "height": 760, "deviceScaleFactor": 1, "mobile": width < 500}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        self.driver.get(server.address)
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
    browser.switch_to.new_window("tab")
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    yield Page(browser, tmp_path)
    browser.execute_script("localStorage.clear()")
    # A request to another host would show here too, as a breach of the page's policy.
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


def test_speakers_get_colours_and_can_be_renamed(page, server, dialogue):
    page.open(server)
    page.find("#diarize").click()
    page.upload(dialogue)
    assert page.text(".speaker") == "Speaker 1 Speaker 2"
    colours = page.run("return [...document.querySelectorAll('.speaker')].map((e) => getComputedStyle(e).color)")
    assert len(set(colours)) == 2

    page.find(".speakers input").send_keys(Keys.CONTROL, "a", Keys.NULL, "<b>Ann", Keys.TAB)
    assert page.text(".speaker") == "<b>Ann Speaker 2"
    page.photograph("speakers")
    assert page.download("txt")[1].startswith("[<b>Ann] The morning train")
    assert {line.split()[7] for line in page.download("rttm")[1].splitlines()} == {"<b>Ann", "Speaker_2"}


def test_a_file_is_transcribed_played_corrected_and_downloaded(page, server):
    page.open(server)
    assert page.text("#devices").startswith("cpu")
    page.upload(SAMPLE)
    assert words_of(page.text(".word")) == spoken_in(SAMPLE)
    assert page.text(".state").startswith("English · 0:09") and page.text(".state").endswith("on cpu")
    before = [word for segment in json.loads(page.download("json")[1])["segments"] for word in segment["words"]]

    page.word("water").click()
    start = next(word["start"] for word in before if word["word"] == " water")
    wait_until(lambda: page.run("return document.querySelector('audio').currentTime") > start + 0.3)
    assert page.run("return document.querySelector('audio').played.start(0)") == pytest.approx(start, abs=0.05)
    wait_until(lambda: page.text(".playing"))

    page.find(".correct").click()
    page.find("textarea").send_keys(
        Keys.CONTROL, Keys.HOME, Keys.NULL, *[Keys.RIGHT] * 4, *[Keys.DELETE] * 7, "<b>early</b> evening"
    )
    page.photograph("correcting")
    page.find(".correct").click()
    assert page.text(".word").startswith("The <b>early</b> evening train") and not page.text(".text b")
    after = [word for segment in json.loads(page.download("json")[1])["segments"] for word in segment["words"]]
    assert after[:1] + after[3:] == before[:1] + before[2:]
    assert (after[1]["start"], after[2]["end"]) == (before[1]["start"], before[1]["end"])
    for name in ("txt", "srt", "vtt", "lrc", "tsv", "csv"):
        file, text = page.download(name)
        assert file == f"sample.{name}" and "evening" in text and "morning" not in text and "children" in text


def test_words_between_two_corrections_keep_their_times(page, server):
    page.open(server)
    page.upload(SAMPLE)
    before = json.loads(page.download("json")[1])["segments"][0]["words"]
    page.find(".correct").click()
    page.find("textarea").send_keys(Keys.CONTROL, Keys.HOME, Keys.NULL, "Much", Keys.CONTROL, Keys.END, Keys.NULL, "!")
    page.find(".correct").click()
    after = json.loads(page.download("json")[1])["segments"][0]["words"]
    assert after[0]["word"] != before[0]["word"] and after[-1]["word"] != before[-1]["word"]
    assert after[1:-1] == before[1:-1]


def test_the_keyboard_reaches_everything(page, server):
    page.open(server)
    page.upload(SAMPLE)
    reached = []
    while not reached or reached[-1] != "word":
        page.press(Keys.TAB)
        reached.append(page.run("return document.activeElement.id || document.activeElement.classList[0]"))
        assert len(reached) < 20
    assert reached[:7] == ["model", "language", "translate", "diarize", "choose", "record", "close"]
    page.press(Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    assert page.driver.switch_to.active_element.text == "train"
    wait_until(lambda: page.run("return document.querySelector('audio').played.length"))
    page.press(Keys.SPACE)
    assert page.run("return document.querySelector('audio').paused")
    page.press(Keys.F2, Keys.HOME, "So ", Keys.ESCAPE, Keys.TAB)
    assert "So" in page.text(".word").split()
    assert page.driver.switch_to.active_element.text == "Correct"


def test_dropped_files_each_get_their_text_or_their_error(page, server):
    page.open(server)
    Select(page.find("#language")).select_by_visible_text("Dutch")
    files = {"<i>notes.wav": b"Some text.", "dutch.opus": DUTCH.read_bytes()}
    drop = """const dataTransfer = new DataTransfer();
        for (const [name, bytes] of Object.entries(arguments[0]))
          dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (one) => one.charCodeAt(0))], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));"""
    page.run(drop, {name: base64.b64encode(content).decode() for name, content in files.items()})
    page.wait_for_end()
    assert "<i>notes.wav is not audio" in page.text(".state.problem") and "Dutch" in page.text(".state")
    words = [word for segment in json.loads(page.download("json")[1])["segments"] for word in segment["words"]]
    doubtful = [word["word"].strip() for word in words if word["probability"] < 0.5]
    assert doubtful and set(doubtful) <= set(page.text(".word.doubtful").split())
    page.photograph("files")


def test_text_arrives_with_progress_and_can_be_cancelled(page, server, hour):
    page.open(server)
    page.find("#files").send_keys(str(hour))
    wait_until(lambda: "garden" in page.text(".word"))
    wait_until(lambda: 0 < page.run("return document.querySelector('progress').value") < 1)
    assert page.text(".state") == "Transcribing on cpu"
    page.photograph("progress")
    page.find(".close").click()
    server.wait_for_running(0)
    assert page.text(".state") == "Cancelled" and "garden" in page.download("txt")[1]


def test_a_recording_shows_its_words_as_they_are_spoken(page, server):
    page.open(server)
    page.find("#record").click()
    wait_until(lambda: page.text(".provisional") and page.text(".word"))
    page.photograph("recording")
    wait_until(lambda: "children" in page.text(".word"))
    page.find("#record").click()
    page.wait_for_end()
    assert len(set(spoken_in(SAMPLE)) - set(words_of(page.download("srt")[1]))) <= 3
    assert wait_until(lambda: page.run("return document.querySelector('audio').duration")) > 10
    assert page.text("#record") == "Record"


def test_a_phone_in_dark_mode_is_asked_for_the_key_and_picks_a_model(page, models):
    with Server("--api-key", "secret", "--model-dir", models) as server:
        page.open(server, width=360, scheme="dark")
        page.press("wrong", Keys.ENTER)
        wait_until(lambda: "not this server's key" in page.text("#problem"))
        page.find("#key").clear()
        page.find("#key").send_keys("secret", Keys.ENTER)
        wait_until(page.find("#start").is_displayed)
        Select(page.find("#model")).select_by_value("a.bin")
        page.upload(SAMPLE)
        page.photograph("phone")
        assert "with a.bin" in server.log and "children" in page.download("txt")[1]
        assert page.run("return document.documentElement.scrollWidth") == 360
        assert page.run("return getComputedStyle(document.body).backgroundColor") == "rgb(19, 23, 22)"
