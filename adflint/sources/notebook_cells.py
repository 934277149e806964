"""The cells of a notebook, in each of the forms that Synapse, Fabric and Databricks keep in git."""

import re
from typing import NamedTuple

from adflint.model.documents import Json
from adflint.model.properties import as_list, as_object, as_text, dig

DATABRICKS_HEADER = "# Databricks notebook source"
_PYTHON = ("", "python", "pyspark")
_OTHER_LANGUAGES = ("sql", "scala", "spark", "sparkr", "r", "csharp")


class Cell(NamedTuple):
    """`number` counts from 1. A cell that is not `python` is in another language, or a command such as `%%time`."""

    number: int
    text: str
    python: bool
    is_parameters: bool


def json_cells(notebook: Json) -> list[Cell]:
    """From an .ipynb file, or from the `properties` of a Synapse notebook."""
    language = as_text(dig(notebook, "metadata", "language_info", "name"))
    cells = []
    for number, cell in enumerate(map(as_object, as_list(dig(notebook, "cells"))), 1):
        if cell.get("cell_type") == "code":
            source = cell.get("source")
            lines = map(as_text, as_list(source) or [source])
            # Some exports leave the line ends out.
            text = "\n".join(line.removesuffix("\n").removesuffix("\r") for line in lines)
            cells.append(_cell(number, text, language, "parameters" in as_list(dig(cell, "metadata", "tags"))))
    return cells


def fabric_cells(text: str) -> list[Cell]:
    _, *parts = re.split(r"(?m)^# ((?:PARAMETERS )?CELL|MARKDOWN|METADATA) \*{20}$", text)
    sections = [(kind, body) for kind, body in zip(parts[::2], parts[1::2], strict=True) if kind != "METADATA"]
    return [
        _cell(number, _without_magic(body), "", kind != "CELL")
        for number, (kind, body) in enumerate(sections, 1)
        if kind != "MARKDOWN"
    ]


def databricks_cells(text: str) -> list[Cell]:
    bodies = re.split(r"(?m)^# COMMAND -{10}$", text.removeprefix(DATABRICKS_HEADER))
    return [_cell(number, _without_magic(body), "", False) for number, body in enumerate(bodies, 1)]


def _without_magic(text: str) -> str:
    return re.sub(r"(?m)^# (MAGIC ?|DBTITLE .*)", "", text)


def _cell(number: int, text: str, language: str, is_parameters: bool) -> Cell:
    if magic := re.match(r"\s*(%%?)(\w+)", text):
        name = magic[2].lower()
        if name in _PYTHON:
            return Cell(number, text[magic.end() :].lstrip(), True, is_parameters)
        if name in ("md", "markdown"):
            return Cell(number, "", True, is_parameters)
        if magic[1] == "%%" or name in _OTHER_LANGUAGES:
            return Cell(number, text, False, is_parameters)
    return Cell(number, text, language.lower() in _PYTHON, is_parameters)
