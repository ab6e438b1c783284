"""The page without a library, in headless Chromium."""

import base64
import json

import pytest
from harness import DUTCH, SAMPLE, Server, spoken_in, wait_until, words_of
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select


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
    assert reached[:8] == ["model", "language", "translate", "diarize", "hotwords", "choose", "record", "close"]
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
