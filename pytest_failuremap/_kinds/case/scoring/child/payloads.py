"""What the jobs of scoring are given, and what they say of each sample.

Both ends use these types, so that mypy checks each key.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from .study.findings import Findings

SampleEnding = Literal[
    "finished", "died", "memory", "garbled", "stranded", "no-process", "no-verdict"
]
"""How the checks' run against one sample ended. The last two are no fault of the sample.

    finished     the checks ran to their end, or to a failure that stops them
    died         its process ended. The detail is the exit code
    memory       its process ran out of memory
    garbled      its process sent something that is no reply
    stranded     a value could not travel. The detail says which
    no-process   no process could be started for it
    no-verdict   the canonical solution failed. The detail says how
"""


class SampleNotes(TypedDict, total=False):
    """What is said of a sample as a whole, in its last event: `["end", ending, notes]`."""

    detail: Any
    """What `SampleEnding` calls the detail, such as an exit code."""
    seconds: float
    """How long the sample's whole run took, with its start and all of its checks."""
    missing: dict[str, str]
    """What it failed for lack of: `{"package": name}` or `{"withheld": name}`."""
    calls: list[Any]
    """With `records_calls`, the first calls that the checks made: `[args, kwargs]`, encoded."""


class SpawnSettings(TypedDict):
    """How to start a sample's process, where there is no fork server."""

    launch: Sequence[str]
    memory: int
    import_roots: Sequence[str]


class ForkServerSettings(TypedDict):
    """What the repair fork server needs to know of files, to make each child's sandbox."""

    import_roots: Sequence[str]
    is_sealed: bool
    ordinary: list[str]
    """What code may read under pytest. That is what a child gets, unless it is a sealed sample."""
    project_folders: list[str]
    """What code may list under pytest."""
    libraries: list[str]
    """What every sealed sample may read."""
    library_folders: list[str]
    """What every sealed sample may list, besides."""


class ForkServerConfig(ForkServerSettings):
    """Those settings, and the ones that `CompanionProcess.configure` adds."""

    base: str
    """A folder for the server to make. Its children can write nowhere else."""
    memory: int
    landlock: int
    seccomp: bool


class Submission(TypedDict):
    """Code to run against the checks."""

    code: str
    role: Literal["sample", "bug", "known"]
    """Whose code it is, which decides what it may read and whether it may be stopped early.

        sample   a model's. It reads only `project_files` of the project, and may be stopped early
        bug      the case's `broken`. It reads what a sample may, to show that this is enough
        known    other code of the case's own. It reads all that it may under pytest
    """


class TextToExtract(TypedDict):
    """A sample whose code is to be found."""

    text: str
    exit_line: int | None
    """If given, `text` is code already, and the statement that exited at this line is to go."""


class ExtractionPayload(TypedDict):
    """For finding the code in some samples of one case."""

    samples: Sequence[TextToExtract]
    entry: str
    head: str
    """What a bare body goes under."""


class SamplesPayload(TypedDict):
    """Samples, and how to run them. It is part of the payload of each job that runs any."""

    samples: Sequence[Submission]
    entry: str
    preamble: str
    """Code to run before each sample."""
    project_files: Sequence[str]
    """The files of the project that a sample may read, and the folders that it may list."""
    watches_files: bool
    """Report each file that is opened, as `{"opened": path, "by": "sample" or "checks"}`."""
    check_count: int
    """How many checks there are, or 0 if that is not known yet."""
    skip: Sequence[int]
    """The statements to leave out, by position, as an earlier process died or hung at them."""
    first_failure: bool
    """Stop a sample at its first failed check."""
    careful: bool
    """Send each event at once, so that a kill loses none."""
    spawn: SpawnSettings | None
    """None if there is a fork server."""


class ScriptPayload(SamplesPayload):
    """For running a case's script against samples. `StagePayload` explains the first four keys."""

    script: str
    filename: str
    code_lines: Sequence[int] | None
    labels_only: bool
    records_calls: bool
    """Put the arguments of the first calls of `solve` in the sample's `SampleNotes`."""
    findings: Findings | None
    """If None, they are found from `public` and `attempts`, and sent as `{"findings": ...}`."""
    public: Sequence[str]
    """Names in the script that a sample may use, even if the checks use them too."""
    attempts: Sequence[str]
    """The code of the case's `attempt`, if it has one."""
    prepared: Any
    """None, until `checks_process.prepare` puts a `SealedScript` here."""


class ProbePayload(SamplesPayload):
    """For calls that the checks do not make, to a single sample."""

    prelude: str
    rule: str
    """How results are compared, such as `value` or `set`. See `formats.child.agreement`."""
    calls: Sequence[Any]
    """Each is `[args, kwargs]`, encoded."""


class PackedInputs(TypedDict):
    """The inputs of a task of HumanEval+ or MBPP+, as in `formats.humaneval_inputs.Inputs`."""

    calls: str
    """See `inputs.packing`."""
    canonical: str
    rule: str
    atol: float


class AnswerKeyPayload(TypedDict):
    """For a run of the canonical solution alone."""

    inputs: PackedInputs
    entry: str
    watches_files: bool


class InputsPayload(SamplesPayload):
    """For a task's inputs, one check for each of `digests`."""

    inputs: PackedInputs
    prelude: str
    digests: Sequence[str | None]
    """Of the canonical answers. None for one that has no digest."""
    limits: Sequence[float]
    """The seconds that a sample gets for each input."""
    loading_limit: float
    """The seconds that it gets to load."""
