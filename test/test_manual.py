"""The manual's Python examples run, and its links lead somewhere."""

import ast
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
# An example that imports one of these needs ROS messages or a launch context to run.
NEEDS_ROS = {"ssp_explorer.ros": "rclpy", "launch": "launch_ros"}


def name_of(page):
    return str(page.relative_to(ROOT))


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [code for language, code in blocks if language == "python"]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_the_examples_run_in_the_order_of_their_page(page, tmp_path, monkeypatch):
    (tmp_path / "gazebo").symlink_to(ROOT / "gazebo")
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in examples(page):
        tree = ast.parse(code)
        needs = [needed for start, needed in NEEDS_ROS.items() if f"from {start}" in code]
        if needs:  # Only the imports run, and only where ROS is there to be imported.
            imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
            tree.body = imports if all(map(find_spec, needs)) else []
        exec(compile(tree, name_of(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_anchors_resolve(page):
    broken = [
        (target, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {target for target, _ in links(PAGES[0])}
