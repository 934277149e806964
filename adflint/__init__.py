"""A linter for Azure Data Factory pipelines. The four names below are the whole public API."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adflint.api import ExpressionError, check, evaluate, simulate

__all__ = ["ExpressionError", "check", "evaluate", "simulate"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that a command loads only what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'adflint' has no attribute '{name}'")
    from adflint import api

    return getattr(api, name)
