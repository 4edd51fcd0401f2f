"""Learns which of the project's code and data a contract's judges use, for the gate to compare."""
