import os

import pytest
from hypothesis import HealthCheck, settings

# A bug is raised, and not turned into an error message.
os.environ["ADFLINT_TRACEBACK"] = "1"

# The same examples on every machine, and no test that depends on its speed. For a longer search with new examples:
# pytest --hypothesis-profile thorough
settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=2000)
settings.load_profile("quick")

# These install a package, drive a browser, start many processes, or try many or vast generated inputs.
# `pytest -m "not slow"` leaves them out.
_SLOW = (
    *("tests/integrations/", "tests/test_wheel.py", "tests/reports/page/", "tests/test_memory.py"),
    *("against_brute_force.py", "test_mutations.py", "test_limits.py", "test_every_row_replays"),
    *("test_history_round_trip.py", "test_value_of_any_type_at_any_path", "test_sarif_stays_under_ten_megabytes"),
    *("test_replay_commands_work_when_pasted", "test_cell_too_deep_for_libcst", "test_vast_text_of_unclosed_calls"),
    *("test_text_stays_readable_with_300_findings", "test_variables_that_keep_growing"),
)


def pytest_collection_modifyitems(items):
    for item in items:
        if any(part in item.nodeid for part in _SLOW):
            item.add_marker(pytest.mark.slow)
