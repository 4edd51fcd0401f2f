from pytest_failuremap._model.text import tallied


def test_a_tally_of_one_is_singular():
    assert tallied({"transitions": 1, "matched": 1}) == ["1 transition", "1 matched"]
    assert tallied({"transitions": 2000, "games": 0}) == ["2,000 transitions", "0 games"]
