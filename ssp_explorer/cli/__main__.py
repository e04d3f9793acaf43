"""Runs the command as `python -m ssp_explorer.cli`."""

import sys

from ssp_explorer.cli import main

sys.exit(main())
