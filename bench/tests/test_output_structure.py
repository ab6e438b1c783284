from benchmarks.drop_in import MANUAL, flags_in_help, undocumented_topics
from benchmarks.output_structure import structure_of_file, structure_of_log, structure_of_reply, structure_of_text

LINE = "[00:00:00.000 --> 00:00:04.000]   The train was late.\n"


def test_other_words_and_times_have_the_same_structure():
    assert structure_of_text(LINE) == structure_of_text("[00:00:01.500 --> 00:01:04.000]   So, we walked!\n" + LINE)


def test_spaces_marks_labels_and_line_ends_count():
    changes = [("]   ", "]  "), (".000", ",000"), ("[00:", "["), ("]  ", "]  (speaker 0)"), ("\n", "")]
    assert all(structure_of_text(LINE.replace(*change)) != structure_of_text(LINE) for change in changes)


def test_json_keeps_its_keys_and_settings_but_not_its_text():
    def structure(language, key, text):
        return structure_of_file(
            "a.json", f'{{\n\t"params": {{"language": "{language}"}}, "transcription": [{{"{key}": {text}}}]}}'
        )

    assert structure("en", "text", '"a"') == structure("en", "text", '"b"')
    assert structure("en", "text", '"a"') not in (
        structure("nl", "text", '"a"'),
        structure("en", "t", '"a"'),
        structure("en", "text", 1),
    )


def test_only_parsed_lines_of_the_log_count():
    log = "whisper_model_load: n_vocab = 5\nwhisper_print_progress_callback: progress =  15%\n"
    assert structure_of_log(log) == ["whisper_print_progress_callback: progress = 0%"]


def test_every_expected_difference_is_in_the_manual():
    manual = MANUAL.read_text(encoding="utf-8")
    assert undocumented_topics(manual) == []
    assert undocumented_topics(manual.replace("### Files", "").replace("| Karaoke |", "")) == ["Files", "Karaoke"]


def test_flags_are_read_from_both_kinds_of_help():
    text = "  -t N,   --threads N  [4] threads\n  -t, --threads N   threads\n  --prompt PROMPT  text\n"
    assert flags_in_help(text) == [["-t", "--threads"], ["-t", "--threads"], ["--prompt"]]


def test_the_structure_of_a_reply_is_its_keys_and_types():
    reply = {"segments": [{"id": 0, "end": 1.5}], "language_probabilities": {"en": 0.9}}
    similar = {"segments": [{"id": 1, "end": 2}, {"id": 2, "end": 3}], "language_probabilities": {"nl": 1, "de": 0.1}}
    assert structure_of_reply(reply) == structure_of_reply(similar)
    for segments in ([], [{"id": 0}], [{"id": "0", "end": 1.5}], {"id": 0, "end": 1.5}):
        assert structure_of_reply(reply | {"segments": segments}) != structure_of_reply(reply)
