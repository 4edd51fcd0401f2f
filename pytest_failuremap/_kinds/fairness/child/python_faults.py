"""Describes what the user's Python code raised."""

from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, Unusable

from .python_code import headline_of, trace_of


def fault_of(error: BaseException, signature: str) -> GeneratorFault:
    """`signature` is the remedy if the call itself was refused, before any of the code ran."""
    if isinstance(error, Unusable):
        return error.fault
    details = []
    if trace := trace_of(error):
        details.append(("traceback", trace))
    elif isinstance(error, TypeError):
        details.append(("remedy", signature))
    message = f"raised {headline_of(error)}"
    return GeneratorFault(status="exception", message=message, details=details)
