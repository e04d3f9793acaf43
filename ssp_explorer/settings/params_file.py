"""Reads and edits ROS parameters files.

The work is done on YAML's node tree. Unlike loading and dumping, that keeps each value's spelling,
by which rcl types it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path

import yaml

_KEEPOUT_FILTER = "explorer_keepout"  # as config/nav2_keepout.yaml names it
_COSTMAPS = ("global_costmap", "local_costmap")


def without(path: Path, names: Collection[str]) -> str | None:
    """The file's text less the parameters called `names`, or None if it holds no others.

    rcl keeps both values of a parameter that is given twice with different types, and rclpy then
    prefers a boolean to an integer, that to a float, and that to text, whichever came last. A
    section that names the node also beats a later wildcard. So an overridden entry has to go.
    """
    root = _read(path)
    for _, section in _sections(root):
        section.value = [entry for entry in section.value if entry[0].value not in names]
    return str(yaml.serialize(root)) if root and _prune(root) else None


def with_quoted(path: Path, names: Collection[str]) -> str | None:
    """The file's text with the values of `names` in quotes, or None if none was without them."""
    root, changed = _read(path), False
    for _, section in _sections(root):
        for index, (key, value) in enumerate(section.value):
            if isinstance(value, yaml.ScalarNode) and not value.style and key.value in names:
                text = yaml.ScalarNode("tag:yaml.org,2002:str", value.value, style='"')
                section.value[index], changed = (key, text), True
    return str(yaml.serialize(root)) if root and changed else None


def parameters_of(path: Path, node: str) -> dict[str, yaml.Node]:
    """What the file sets for a node of this name, in whichever namespace."""
    return {
        key.value: value
        for name, section in _sections(_read(path))
        if name.rpartition("/")[2] in (node, "*", "**")
        for key, value in section.value
    }


def keepout_filters(nav2_params: Path) -> str:
    """Parameters to load after Nav2's, which list our filter after each costmap's own.

    A list in a later file replaces the earlier one, so no fixed file can do this.
    """
    overlay = {}
    for costmap in _COSTMAPS:
        listed = parameters_of(nav2_params, costmap).get("filters")
        own = [item.value for item in listed.value] if isinstance(listed, yaml.SequenceNode) else []
        filters = list(dict.fromkeys([*own, _KEEPOUT_FILTER]))
        overlay[costmap] = {costmap: {"ros__parameters": {"filters": filters}}}
    return yaml.safe_dump(overlay)


def _read(path: Path) -> yaml.Node | None:
    try:
        root: yaml.Node | None = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except (OSError, yaml.YAMLError) as error:
        raise ValueError(f"params_file: expected a YAML file, got {str(path)!r}: {error}") from None
    return root


def _sections(node: yaml.Node | None, name: str = "") -> Iterator[tuple[str, yaml.MappingNode]]:
    """Each mapping of parameters, after the name or pattern of the nodes that it is for."""
    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            if key.value != "ros__parameters":
                yield from _sections(child, f"{name}/{key.value}")
            elif isinstance(child, yaml.MappingNode):
                yield name, child


def _prune(node: yaml.Node) -> bool:
    """Return whether anything is left, as rcl refuses an empty section."""
    if not isinstance(node, yaml.MappingNode):
        return True
    node.value = [entry for entry in node.value if _prune(entry[1])]
    return bool(node.value)
