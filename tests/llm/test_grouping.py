import numpy as np
import torch

from attention_spectra.llm.measures.grouping import Groups


def test_groups_match_a_loop_where_rows_repeat_and_groups_are_empty():
    rng = np.random.default_rng(0)
    states = torch.from_numpy(rng.normal(size=(3, 20, 4))).transpose(0, 1)
    rows, labels = rng.integers(20, size=50), rng.choice([1, 2, 4], size=50)
    groups = Groups(rows, labels, 6, torch.device("cpu"))
    for label in range(6):
        members = states[rows[labels == label]].float()
        torch.testing.assert_close(groups.sums(states)[label], members.sum(0))
        torch.testing.assert_close(groups.means(states)[label], members.mean(0).nan_to_num())
