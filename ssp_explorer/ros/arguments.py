"""Prepares a node's command line for rcl, which types each value by its spelling alone.

Left to itself, rcl takes `y` and `N` for booleans and `007` for 7, and refuses `%`, nested lists
and lists of mixed numbers.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import yaml

from ssp_explorer.settings import Spec
from ssp_explorer.settings.params_file import with_quoted

_RULE = re.compile(r"((?:\w+:)?(\w+):=)(.*)", re.DOTALL)
_NUMBERS = re.compile(r"\[[-+\deE.,\s\[\]]*\]")
_QUOTED = re.compile(r"""'([^']|'')*'|"([^"\\]|\\.)*"|!!str .*""", re.DOTALL)


def quote_text(arguments: Sequence[str], specs: Mapping[str, Spec], scratch: Path) -> list[str]:
    """Put in quotes the values that `specs` should get as text, after `-p` and in files.

    A file that needs it is copied into the folder `scratch`, which must last until rcl has read it.
    """
    texts = {name for name, spec in specs.items() if (spec.kind or type(spec.default)) is str}
    quoted = list(arguments)
    for index, (flag, argument) in enumerate(zip(arguments, arguments[1:], strict=False), start=1):
        if flag in ("-p", "--param") and (rule := _RULE.fullmatch(argument)):
            head, name, value = rule.groups()
            bare_text = name in texts and not _QUOTED.fullmatch(value)
            if bare_text or (name in specs and _NUMBERS.fullmatch(value)):
                quoted[index] = head + yaml.dump(value, default_style='"', width=sys.maxsize)
        elif flag == "--params-file":
            quoted[index] = _quote_file(argument, texts, scratch / f"{index}_{Path(argument).name}")
    return quoted


def _quote_file(file: str, names: Collection[str], copy: Path) -> str:
    # A pipe can be read only once, and rcl itself says what is wrong with a bad file.
    try:
        text = with_quoted(Path(file), names) if Path(file).is_file() else None
    except ValueError:
        return file
    if text is None:
        return file
    copy.write_text(text)
    return str(copy)
