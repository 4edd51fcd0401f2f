from library import loans


def test_late():
    assert loans.is_late(30)


def test_no_refund():
    assert loans.fine(1) == 0


def test_no_name():
    assert loans.greeting(None) == "Dear Reader"


def test_notice():
    with open("library/notice.txt") as notice:
        assert "days\n" in notice.read()
