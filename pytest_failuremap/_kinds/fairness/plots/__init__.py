"""The plots that go with results."""
