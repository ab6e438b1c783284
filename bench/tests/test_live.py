from benchmarks.live import Update, delays


def word(text, start, end):
    return {"word": text, "start": start, "end": end}


def test_a_delay_is_measured_from_the_matching_occurrence_of_a_word():
    first, misheard, again = word(" Yes,", 0, 1), word(" no", 2, 3), word(" yes", 5, 6)
    updates = [
        Update(1.5, [], [word(" yes", 0, 1.25)]),
        Update(5.5, [], [first, word(" now", 2, 3)]),
        Update(6.25, [first, word(" now", 2, 3)], []),
        Update(8, [again], []),
    ]
    assert delays([first, misheard, again], updates) == ([0.5, 2], [5.25, 2])
