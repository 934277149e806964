import pytest

import adflint
from builders import pipeline, save_factory
from simulated import PARAMETERS, VARIABLES


@pytest.fixture
def run(tmp_path):
    def simulate(*activities, children=(), others=None, **scenario):
        main = pipeline(*activities, variables=VARIABLES, parameters=PARAMETERS)
        return adflint.simulate(save_factory(tmp_path, main, *children, **others or {}), "Main", scenario, inputs=True)

    return simulate
