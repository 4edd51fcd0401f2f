"""What comes back from a job: its events, within their limit."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._isolation.child.channel import to_json
from pytest_failuremap._isolation.job import Answer, read_job_output

VALUES = st.recursive(st.none() | st.integers() | st.text(), st.lists, max_leaves=5)


def read(sent, code=0):
    return read_job_output(Answer(code, "", False, b"ready\n\t" + sent, b""), 5)


@given(st.lists(VALUES, max_size=5), st.sampled_from([[], ["x" * (1 << 20)]]))
def test_events_come_back_as_they_were_sent(events, large):
    lines = b"".join(json.dumps(event).encode() + b"\t\n" for event in large + events)
    assert read(lines + b"\nfinished\n").events == large + events
    cut_off = read(lines + b'["unfini', code=3)
    assert (cut_off.events, cut_off.ending) == (large + events, "exited")
    garbled = read(lines + b"junk\n1\n\nfinished\n")
    assert (garbled.events, garbled.ending) == (large + events, "crash")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_too_much_is_refused_without_being_copied(jobs):
    _, server, future = jobs.start(
        "line = b'1\\n' * (1 << 19)\nfor _ in range(300): channel.write(line)"
    )
    output = future.result()
    assert (output.events, output.ending) == ([], "flood")
    assert output.detail == "sent more than the limit of 256 MB a run"
    status = Path(f"/proc/{server}/status").read_text()
    peak_kilobytes = int(status.partition("VmHWM:")[2].split()[0])
    assert peak_kilobytes < 350_000


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
        max_leaves=10,
    )
)
def test_an_event_is_written_as_the_json_module_would(event):
    assert to_json(event) == json.dumps(event, separators=(",", ":")).encode()


def test_an_event_that_is_not_json_is_refused():
    with pytest.raises(TypeError, match="not JSON serializable"):
        to_json([{1}])
