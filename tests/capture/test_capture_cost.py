"""The benchmark refuses to count zones that were not kept. Its timings are not asserted."""

import capture_cost
import pytest


def test_dropped_zones_are_noticed(assay, programs):
    programs.scenario("numbered-zones", 10)
    capture_cost.check_all_kept(assay.binary, programs.trace, 10)
    with pytest.raises(ValueError, match="10 of 11"):
        capture_cost.check_all_kept(assay.binary, programs.trace, 11)
