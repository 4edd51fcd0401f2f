"""Runs the command, as `python -m pytest_failuremap`."""

from ._cli.main import main

raise SystemExit(main())
