"""The page's library and editor, in headless Chromium."""

import json
import zipfile

import pytest
from harness import LIST, SAMPLE, Server, ffmpeg, spoken_in, wait_until, words_of
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

TEXT = ".paragraph p"


@pytest.fixture
def home(tmp_path, speaker_model):
    with Server("--data-dir", tmp_path / "data", "--speaker-model", speaker_model) as running:
        yield running


def add(page, *paths):
    page.find("#files").send_keys("\n".join(map(str, paths)))
    wait_until(lambda: not page.text("#cards > *") and count(page, "#recordings li") >= len(paths))


def count(page, selector):
    return page.run("return document.querySelectorAll(arguments[0]).length", selector)


def edit(page, title):
    wait_until(lambda: page.driver.find_elements("link text", title))[0].click()
    wait_until(lambda: page.text(TEXT))


def select(page, word):
    """Selects a word of the text, as a double click would."""
    script = """const fields = [...document.querySelectorAll(".paragraph p")];
        const field = fields.find((p) => p.textContent.includes(arguments[0]));
        field.normalize();
        field.focus();
        const at = field.textContent.indexOf(arguments[0]);
        getSelection().setBaseAndExtent(field.firstChild, at, field.firstChild, at + arguments[0].length);"""
    page.run(script, word)


def replace(page, word, text):
    select(page, word)
    page.press(text)


def with_control(page, key):
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()


def wait_until_saved(page):
    wait_until(lambda: page.text("#saved") == "Saved")


def reload(page):
    page.driver.refresh()
    wait_until(lambda: page.text(TEXT))


def download(page, name):
    Select(page.find("#format")).select_by_value(name)
    page.find("#download").click()
    return wait_until(lambda: next((one for one in page.downloads.glob(f"*.{name}") if one.stat().st_size), None))


def segment(start, texts, speaker):
    """Each word takes a third of a second, and the first four are doubtful."""
    words = [
        {"word": text, "start": start + i / 3, "end": start + (i + 1) / 3, "probability": 0.1 + i / 9}
        for i, text in enumerate(texts)
    ]
    return {"start": start, "end": words[-1]["end"], "text": "".join(texts), "words": words, "speaker": speaker}


def open_transcript(page, server, segments, **rest):
    headers = {"Fluister-Token": server.token}
    recording = server.post("/api/library/add", SAMPLE, headers, transcribe="false").json()["recording"]
    file = ("t", json.dumps({"segments": segments, **rest}))
    server.post("/api/library/add-version", file, headers, recording=recording).raise_for_status()
    page.open(server, with_token=True)
    edit(page, "sample")


def player(page, field):
    return page.run(f"return document.getElementById('player').{field}")


def marked(page, name):
    script = """return [...CSS.highlights.get(arguments[0])].map((range) =>
        range.startContainer.data.slice(range.startOffset, range.endOffset))"""
    return page.run(script, name)


def test_nothing_is_lost_when_the_tab_closes_and_the_server_is_killed(page, tmp_path, speaker_model, dialogue):
    flags = ("--data-dir", tmp_path / "data", "--speaker-model", speaker_model)
    server = Server(*flags)
    page.open(server, with_token=True)
    assert "token" not in page.driver.current_url
    page.find("#diarize").click()
    add(page, dialogue, LIST, SAMPLE)
    first_tab = page.driver.window_handles[0]
    page.driver.close()
    server.kill()

    with Server(*flags, port=server.port) as server:
        page.driver.switch_to.window(first_tab)
        page.new_tab()
        page.open(server)
        wait_until(lambda: count(page, "a.title") == 3)
        page.photograph("library")
        edit(page, "dialogue")
        replace(page, "morning", "<b>evening</b>")
        page.find("#names input").send_keys(Keys.CONTROL, "a", Keys.NULL, "Ann & Co", Keys.TAB)
        wait_until_saved(page)
        reload(page)
        assert page.text(TEXT).startswith("The <b>evening</b> train") and not count(page, ".paragraph b")
        assert page.text(".paragraph option:checked") == "Ann & Co Speaker 2"

        page.find("#back").click()
        wait_until(page.find("#search").is_displayed)
        page.find("#search").send_keys("EVENING</b")
        wait_until(lambda: page.text("a.title") == "dialogue" and page.text("mark") == "evening</b")
        edit(page, "dialogue")
        with zipfile.ZipFile(download(page, "docx")) as document:
            xml = document.read("word/document.xml").decode()
        assert "Ann &amp; Co" in xml and "The &lt;b&gt;evening&lt;/b&gt; train" in xml

        page.open(server)
        edit(page, "sample")
        assert words_of(page.text(TEXT)) == spoken_in(SAMPLE)
        page.open(server)
        edit(page, "list")
        assert "garden" in page.text(TEXT)


def test_a_change_is_kept_until_the_server_is_back(page, tmp_path):
    server = Server("--data-dir", tmp_path / "data")
    page.open(server, with_token=True)
    add(page, SAMPLE)
    edit(page, "sample")
    server.kill()
    replace(page, "morning", "evening")
    wait_until(lambda: page.text("#saved").startswith("Not saved"))
    with Server("--data-dir", tmp_path / "data", port=server.port):
        wait_until_saved(page)
        reload(page)
        assert "evening" in page.text(TEXT)


def test_two_tabs_lose_neither_change(page, home, dialogue):
    page.open(home, with_token=True)
    page.find("#diarize").click()
    add(page, dialogue)
    edit(page, "dialogue")
    first, address = page.driver.current_window_handle, page.driver.current_url
    german = page.text(TEXT).split()[-2]
    page.new_tab()
    page.driver.get(address)
    wait_until(lambda: page.text(TEXT))
    second = page.driver.current_window_handle

    def replace_in(tab, word, text):
        page.driver.switch_to.window(tab)
        replace(page, word, text)
        wait_until_saved(page)

    # Two windows side by side can both be edited before either learns of the other.
    for tab in (first, second):
        page.driver.switch_to.window(tab)
        page.driver.execute_cdp_cmd("Emulation.setFocusEmulationEnabled", {"enabled": True})
    replace_in(first, "morning", "evening")
    replace_in(second, german, "anders")
    assert "evening" in page.text(TEXT) and "anders" in page.text(TEXT)

    replace_in(second, "train", "bus")
    replace_in(first, "children", "cats")
    assert "Another tab changed" in page.text("#notice") and "cats" in page.text(TEXT)
    wait_until(page.find("#version").is_displayed)
    Select(page.find("#version")).select_by_index(0)
    wait_until(lambda: "evening bus" in page.text(TEXT))


def test_the_keys_play_split_replace_and_undo(page, home):
    page.open(home, with_token=True)
    add(page, SAMPLE)
    edit(page, "sample")
    original = page.text(TEXT)
    wait_until(lambda: player(page, "duration"))
    select(page, "water")
    with_control(page, Keys.ENTER)
    wait_until(lambda: marked(page, "playing") and not player(page, "paused"))
    page.press(Keys.ESCAPE, Keys.F4)
    assert player(page, "paused") and player(page, "playbackRate") == 1.25
    time = player(page, "currentTime")
    page.press(Keys.F1)
    assert player(page, "currentTime") == pytest.approx(max(time - 3, 0), abs=0.01)

    select(page, "water")
    page.press(Keys.LEFT, Keys.ENTER)
    assert count(page, TEXT) == 2 and page.text(".paragraph:last-child p").startswith("water")
    Select(page.find(".paragraph:last-child select")).select_by_visible_text("New speaker…")
    prompt = page.driver.switch_to.alert
    prompt.send_keys("Bo")
    prompt.accept()
    with_control(page, "h")
    page.press("WATER", Keys.TAB, Keys.TAB, "$& milk", Keys.TAB, Keys.TAB, Keys.ENTER)
    wait_until_saved(page)
    assert "] Bo: $& milk" in download(page, "txt").read_text()

    select(page, "milk")
    for _ in range(3):
        with_control(page, "z")
    assert page.text(TEXT) == original and count(page, TEXT) == 1
    with_control(page, "y")
    wait_until_saved(page)
    reload(page)
    assert count(page, TEXT) == 2 and words_of(page.text(TEXT)) == words_of(original)


def test_a_video_has_its_subtitles_and_any_sound_can_be_heard(page, home, tmp_path):
    ffmpeg(
        "-f", "lavfi", "-i", "testsrc=s=160x90:r=5", "-i", SAMPLE, "-shortest", "-c:v", "libvpx", tmp_path / "film.webm"
    )
    ffmpeg("-i", SAMPLE, tmp_path / "old.wma")
    page.open(home, width=360, scheme="dark", with_token=True)
    add(page, tmp_path / "film.webm", tmp_path / "old.wma")
    edit(page, "film")
    wait_until(lambda: player(page, "videoWidth") == 160)
    replace(page, "morning", "evening")
    wait_until(lambda: "evening" in (player(page, "textTracks[0]?.cues?.[0]?.text") or ""))
    assert page.run("return document.documentElement.scrollWidth") == 360
    page.photograph("editor-phone")

    page.find("#back").click()
    page.photograph("library-phone")
    edit(page, "old")
    wait_until(lambda: (player(page, "duration") or 0) > 8 and player(page, "src").endswith("playable"))


def test_retyped_words_share_the_time_of_those_they_replace(page, home):
    chinese = ["今天", "天气", "很", "好。"], ["我们", "去", "公园", "散步。"], ["明天", "再", "见。"]
    english = segment(0, [" We", " stopped", " at", " a", " small", " shop", " today."], "A")
    open_transcript(page, home, [english, *(segment(10 + 4 * i, words, "B") for i, words in enumerate(chinese))])
    select(page, "shop")
    page.press(Keys.RIGHT, *[Keys.BACKSPACE] * len("at a small shop"), "by the tall ship")
    replace(page, "我们去公园散步。", "他")
    page.press("们在图书馆看书。")
    typed, *rest = json.loads(download(page, "json").read_text())["segments"]
    assert "".join(word["word"] for word in typed["words"]) == " We stopped by the tall ship today."
    assert [typed["words"][i] for i in (0, 1, -1)] == [english["words"][i] | {"speaker": "A"} for i in (0, 1, -1)]
    assert all(2 / 3 - 0.01 <= word["start"] < word["end"] - 0.1 < 2 for word in typed["words"][2:-1])
    assert [part["text"] for part in rest] == ["今天天气很好。", "他们在图书馆看书。", "明天再见。"]
    assert len(rest[1]["words"]) >= 3 and all(14 <= word["start"] < word["end"] <= 15.34 for word in rest[1]["words"])


def test_the_edges_of_paragraphs_and_an_emptied_one(page, home):
    parts = [segment(0, [" One", " two."], "A"), segment(2, [" Three."], "B"), segment(4, [" Four", " five."], "A")]
    open_transcript(page, home, parts, turns=[{"start": 4, "end": 4.7, "speaker": "A"}])
    replace(page, "Three.", Keys.DELETE)
    wait_until_saved(page)
    reload(page)
    assert page.text(".paragraph option:checked") == "A B A"
    select(page, "two.")
    page.press(Keys.RIGHT, Keys.ENTER, "More.", Keys.DOWN, "Back.", Keys.DELETE)
    assert page.text(TEXT) == "One two. More. Back. Four five." and count(page, TEXT) == 2
    assert download(page, "rttm").read_text().split()[7] == "B"


def test_a_merge_keeps_the_cursor_and_a_new_name(page, home):
    parts = [segment(0, [" One", " two", " three."], "A"), segment(2, [" Cold", " water."], "B")]
    open_transcript(page, home, parts)
    headers = {"Fluister-Token": home.token}
    elsewhere = home.http.get("/api/library/version?version=1", headers=headers).json()["transcript"]
    elsewhere["segments"][:1] = [
        segment(0, [" One"], "A") | {"paragraph": True},
        segment(1 / 3, [" two", " three."], "A") | {"paragraph": True},
    ]
    page.driver.execute_cdp_cmd("Emulation.setFocusEmulationEnabled", {"enabled": True})
    home.post("/api/library/save", ("t", json.dumps(elsewhere)), headers, version=1, revision=0).raise_for_status()
    page.run("""const name = document.querySelector("#names input");
        name.value = "Ann";
        name.dispatchEvent(new Event("change"));""")
    select(page, "water")
    page.press(Keys.LEFT, "v")
    wait_until(lambda: count(page, TEXT) == 3)
    page.press("ery ")
    assert page.text(TEXT) == "One two three. Cold very water."
    assert page.text(".paragraph option:checked") == "Ann Ann B"


def test_typing_in_an_hour_of_text_changes_only_its_own_paragraph(page, home):
    parts = [segment(at, [f" w{at}x{i}" for i in range(9)], "AB"[at // 9 % 2]) for at in range(0, 3600, 3)]
    open_transcript(page, home, parts)
    assert count(page, TEXT) == 400
    page.press(Keys.F8)
    assert page.run("return String(getSelection())") == "w0x0"
    page.press(Keys.ESCAPE)
    page.run("""window.changed = new Set();
        const note = ({ target }) => changed.add(target.parentElement?.closest(".paragraph"));
        new MutationObserver((list) => list.forEach(note))
          .observe(document.getElementById("paragraphs"), { subtree: true, childList: true, characterData: true });""")
    replace(page, "w1800x1", "corrected")
    wait_until_saved(page)
    assert page.run("changed.delete(undefined); return changed.size") == 1
    assert {"w1800x0", "w1800x2"} <= set(marked(page, "doubtful")) and "corrected" not in marked(page, "doubtful")


def test_without_the_token_the_page_shows_nothing_that_is_stored(page, home):
    home.post("/api/library/add", SAMPLE, {"Fluister-Token": home.token}).raise_for_status()
    page.open(home)
    assert not page.find("#library").is_displayed() and "sample" not in page.driver.page_source
