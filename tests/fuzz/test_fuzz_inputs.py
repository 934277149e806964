"""The fuzzer's starting points, and every input with which it has found a fault."""

import json
from pathlib import Path

import pytest

from fuzz.targets import TARGETS

INPUTS = json.loads(Path(__file__).with_name("inputs.json").read_bytes())


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, texts in INPUTS.items() for text in texts])
def test_target_holds(name, text):
    TARGETS[name](text.encode())
