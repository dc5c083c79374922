import runpy
from pathlib import Path

import pytest

PACKAGING = Path(__file__).parent.parent / "packaging"
NO_WHEEL = "ERROR: No matching distribution found for av<20,>=19.2\n"


@pytest.mark.parametrize(
    ("errors", "cause"),
    [
        (NO_WHEEL, "no ready-made package (wheel) of av for Python 3."),
        (f"WARNING: Retrying (Retry(total=0)) after connection broken\n{NO_WHEEL}", "be reached"),
    ],
)
def test_the_bootstrap_script_tells_a_missing_wheel_from_a_missing_network(errors, cause):
    assert cause in runpy.run_path(PACKAGING / "bootstrap.py")["why_pip_failed"](errors)
