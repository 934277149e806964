import json

import pytest

import adflint
from builders import save_factory
from helpers import FIXTURES, assert_meets

CASES = json.loads((FIXTURES / "conformance/runs.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_documented_run(case, tmp_path):
    save_factory(tmp_path, *case["pipelines"])
    assert_meets(adflint.simulate(tmp_path, case["pipelines"][0]["name"], case["scenario"]), case["expect"])
