import textwrap

import pytest


class MemoryFiles:
    """A project that is not on disk."""

    def __init__(self, files):
        self.files = {
            path: content if isinstance(content, bytes) else textwrap.dedent(content).encode()
            for path, content in files.items()
        }

    def read(self, path):
        return self.files.get(path)

    def names(self, folder):
        prefix = f"{folder}/" if folder else ""
        inside = (path[len(prefix) :] for path in self.files if path.startswith(prefix))
        return sorted({path.partition("/")[0] for path in inside})


@pytest.fixture(scope="session")
def project_of():
    return MemoryFiles
