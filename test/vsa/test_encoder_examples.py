"""The examples in docs/encoders.md run, and their own assertions hold."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "encoders.md"


def test_the_examples_hold():
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
