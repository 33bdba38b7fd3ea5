import pandas as pd
import pytest

from attention_spectra.metrics.graph_claims import seeks_neighbours


@pytest.mark.parametrize(("lead", "verdict"), [(0.004, "fails"), (0.02, "holds")])
def test_a_sure_but_tiny_lead_over_the_blind_head_is_not_seeking(lead, verdict):
    """A transformer that has not learnt the graph can lead by 0.004 on every placement."""
    rows = pd.DataFrame({"neighbour_lead": [lead - 0.001, lead + 0.001] * 4})
    assert seeks_neighbours(rows).verdict == verdict
