"""Which files make up a bag, told without rosbags."""

from __future__ import annotations

from pathlib import Path

METADATA = "metadata.yaml"
_MAGIC = {b"#ROSBAG": ".bag", b"\x89MCAP": ".mcap", b"SQLite format 3": ".db3"}
_ROS2 = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def is_bag(path: Path) -> bool:
    """Whether `path` is meant as a bag, by its name or content. It may still be unreadable."""
    path = Path(path)
    if path.is_dir():
        return (path / METADATA).is_file() or bool(storage_files(path))
    named = path.name == METADATA or path.name.lower().endswith((".bag", ".bag.active", *_ROS2))
    return named or bool(format_of(path))


def format_of(path: Path) -> str:
    """The suffix that suits a file's content, or nothing if it is no bag."""
    try:
        if not path.is_file():  # Reading from a pipe would take what its reader needs.
            return ""
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return ""
    return next((suffix for magic, suffix in _MAGIC.items() if start.startswith(magic)), "")


def storage_files(folder: Path) -> list[Path]:
    """The ROS 2 storage files in a folder."""
    return sorted(file for file in folder.glob("*") if file.name.endswith(_ROS2))


def resolve(path: Path) -> Path:
    """The folder or file to open for `path`."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.name == METADATA:
        return path.parent
    if path.is_dir():
        if (path / METADATA).is_file():
            return path
        if len(files := storage_files(path)) != 1:
            raise ValueError(
                f"{path} has no {METADATA} and {len(files)} .mcap or .db3 files: "
                "name one file, or run `ros2 bag reindex`"
            )
        path = files[0]
    if not path.stat().st_size:
        raise ValueError(f"{path} is empty")
    # Only the metadata tells whether the file or its messages are compressed.
    metadata = path.with_name(METADATA)
    alone = metadata.is_file() and storage_files(path.parent) == [path]
    if alone and path.name.encode() in metadata.read_bytes():
        return path.parent
    if path.suffix == ".zstd":
        raise ValueError(f"{path} is compressed: name its bag's folder, or run `zstd -d` on it")
    if not format_of(path):
        raise ValueError(f"{path} is not a ROS 1 bag, an MCAP file or an sqlite3 bag")
    return path
