from sgcore.wording import count_of


def test_only_lice_and_mice_are_irregular():
    nouns = ("slice", "pizza slice", "blouse", "louse", "mouse", "query")
    assert [count_of(2, noun)[2:] for noun in nouns] == ["slices", "pizza slices", "blouses", "lice", "mice", "queries"]
