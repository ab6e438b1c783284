from benchmarks.word_times import close_share, pair_equal_words, words_of


def word(text, start, end):
    return {"word": text, "start": start, "end": end}


def test_parts_without_a_space_are_one_word():
    result = {"segments": [{"words": [word(" well", 0, 1), word("-known", 1, 2), word(" man", 2, 3)]}]}
    assert words_of(result) == [word(" well-known", 0, 2), word(" man", 2, 3)]


def test_equal_words_are_close_if_both_their_ends_are():
    expected = [word(" One,", 0, 1), word(" two", 1, 2), word(" three", 2, 3)]
    found = [word(" one", 0.1, 0.9), word(" too", 1, 2), word(" three.", 2, 3.12)]
    pairs = pair_equal_words(expected, found)
    assert len(pairs) == 2
    assert close_share(pairs, ["start"]) == 1
    assert close_share(pairs, ["start", "end"]) == 0.5
