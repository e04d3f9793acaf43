"""Map a scalar field with Spatial Semantic Pointers, and choose where to measure next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ssp_explorer.model import FieldModel
    from ssp_explorer.planning import Explorer
    from ssp_explorer.planning.search import Search, maximize

__all__ = ["Explorer", "FieldModel", "Search", "maximize"]

_HOMES = {
    "Explorer": "planning",
    "FieldModel": "model",
    "Search": "planning.search",
    "maximize": "planning.search",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the node can cap BLAS threads before numpy loads.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
