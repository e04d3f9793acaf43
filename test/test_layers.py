"""Imports point down the layout table of the architecture page, and only ros/ imports ROS."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "ssp_explorer"
ROS = re.compile(r"rcl\w*|rosidl\w*|tf2\w*|nav2\w*|launch\w*|ament\w*|\w+_(msgs|srvs|interfaces)")


def ranks():
    """Each layer's row in the table."""
    text = (ROOT / "docs/explanations/architecture.md").read_text(encoding="utf-8")
    rows = text.split("| In `ssp_explorer/` |")[1].split("\n\n")[0].splitlines()[2:]
    return {
        name: rank
        for rank, row in enumerate(rows)
        for name in re.findall(r"`(\w+)", row.split("|")[1])
    }


def imports():
    """The file, its layer and the parts of the imported name, for every import in a layer."""
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}):
        layer = Path(path.relative_to(PACKAGE).parts[0]).stem
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                start = [node.module] if isinstance(node, ast.ImportFrom) else []
                for alias in node.names:
                    yield path, layer, ".".join([*start, alias.name]).split(".")


def test_imports_point_down_and_only_ros_imports_ros():
    rank, layers = ranks(), set()
    for path, layer, parts in imports():
        layers.add(layer)
        if parts[0] == PACKAGE.name:
            assert rank[parts[1]] >= rank[layer], f"{path} imports {parts[1]}"
        assert layer == "ros" or not ROS.fullmatch(parts[0]), f"{path} imports {parts[0]}"
    assert layers == set(rank)
