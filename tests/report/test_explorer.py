from dataclasses import replace

import numpy as np
import pytest
from subjects import synthetic_subject

from attention_spectra.core.tsv import read_table, write_table
from attention_spectra.metrics.frames import explorer_table
from attention_spectra.report.explorer import explorer_frames


def frames_with(tmp_path, own_means):
    subject = synthetic_subject(placements=1, length=400, layers=2)
    (record,) = subject.clean
    record = replace(record, own_means=own_means(record.word_means, subject))
    write_table(tmp_path / "explorer.tsv", explorer_table(replace(subject, clean=[record])))
    return subject, explorer_frames("s", read_table(tmp_path / "explorer.tsv"))


def test_frames_have_the_scores_their_chance_and_the_opening_list(tmp_path):
    subject, frames = frames_with(tmp_path, lambda *_: None)
    assert list(frames["views"]) == ["whole"]
    whole = frames["views"]["whole"]
    assert [row[-1] for row in whole["alignment"]] == pytest.approx(subject.alignments[0], abs=1e-3)
    assert whole["chance"][0] == pytest.approx(2 / 15, abs=0.01)
    assert whole["chance"][0] < whole["chance99"][0] < 0.5
    assert frames["opening"] == [True, False, False, False, False]
    assert (len(frames["labels"]), len(frames["edges"])) == (16, 24)


def test_own_word_states_are_scored_where_a_window_can_tell(tmp_path):
    def planted(means, subject):
        own = np.zeros_like(means)
        own[:, 1] = np.nan
        own[:, -1, :, :2] = subject.modes.coordinates
        own[:, -2, :, :2] = subject.modes.eigenvectors[:, -2:]
        return own

    own = frames_with(tmp_path, planted)[1]["views"]["own"]
    *unknown, rough, smooth = own["alignment"][-1]
    assert unknown == [None] * 3 and rough < 0.1 and smooth == 1
    assert own["x"][-1][0] == [None] * 16 and own["chance"][0] is None
