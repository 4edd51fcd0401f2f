import gc

import pytest


def test_a_cycle_is_still_finalised_at_exit(cases, pytester):
    cases.short()
    pytester.makeconftest(
        """
        import os

        class Log:
            def __init__(self):
                self.cycle, self.descriptor = self, os.open("log.txt", os.O_CREAT | os.O_WRONLY)

            def __del__(self, write=os.write):
                write(self.descriptor, b"kept")

        log = Log()
        """
    )
    assert pytester.runpytest_subprocess("--failuremap").ret == 0
    assert (pytester.path / "log.txt").read_text() == "kept"


@pytest.mark.parametrize("has_own_tests", [False, True])
def test_the_collector_is_left_as_it_was(cases, pytester, has_own_tests):
    cases.short()
    before = gc.get_threshold()
    if has_own_tests:
        pytester.makepyfile(
            f"""
            import gc, weakref

            class Ring:
                def __init__(self):
                    self.next = self

            made_at_import = [Ring()]

            def test_own():
                gone = weakref.ref(made_at_import.pop())
                gc.collect()
                assert (gone(), gc.get_threshold()) == (None, {before})
            """
        )
    made_before = []
    assert pytester.runpytest_inprocess("--failuremap").ret == 0
    assert gc.get_threshold() == before
    assert any(found is made_before for found in gc.get_objects())
