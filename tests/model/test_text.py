from pytest_failuremap._model.text import table_lines, tallied


def test_a_tally_of_one_is_singular():
    assert tallied({"transitions": 1, "matched": 1}) == ["1 transition", "1 matched"]
    assert tallied({"transitions": 2000, "games": 0}) == ["2,000 transitions", "0 games"]


def test_a_table_aligns_text_to_the_left_and_numbers_to_the_right():
    rows = [("id", "checks"), ("PG-001", "2")]
    assert table_lines(rows) == ["id      checks", "PG-001  2"]
    assert table_lines(rows, numbers=True) == ["id      checks", "PG-001       2"]


def test_a_tables_cells_stay_text():
    assert table_lines([("::error::\x1b[2J", "a\nb")]) == [r"\::error::\x1b[2J  a\nb"]
