"""How a command ends."""

from __future__ import annotations

import sys
from collections.abc import Callable


def exit_status(program: str, run: Callable[[], None]) -> int:
    """Call `run`. Bad input and failed I/O become one line on stderr and a non-zero status."""
    try:
        run()
    except (ValueError, OSError) as error:
        from ssp_explorer.settings import SettingError  # slow, and --help does not need it

        problem, status = str(error), 1
        if isinstance(error, SettingError):
            problem, status = f"argument --{error.name.replace('_', '-')}: {error.problem}", 2
    except KeyboardInterrupt:
        problem, status = "interrupted", 130
    else:
        return 0
    print(f"{program}: error: {problem}", file=sys.stderr)
    return status
