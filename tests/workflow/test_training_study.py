import pandas as pd
import pytest
from study import jobs_in

pytestmark = pytest.mark.workflow
SMALL = {"loops": [0, 1], "seeds": 1, "steps": 2, "blocks": 2, "width": 16, "placements": 4}


def test_models_are_trained_once_and_a_users_run_gets_the_same_findings(fresh):
    fresh.configure(training=SMALL)
    assert "train" not in fresh.pending("all")
    assert jobs_in(fresh.run("training"))["train"] == 2
    runs = pd.read_csv(fresh.results / "figures/training/runs.tsv", sep="\t")
    claims = pd.read_csv(fresh.results / "claims.tsv", sep="\t")
    assert not runs["learnt"].any() and claims["claim"].nunique() == 7
    assert claims["note"].str.contains("did not beat the bigram counter").all()
    assert "Transformers trained on walks" in (fresh.results / "report.html").read_text()

    fresh.edit("findings/training/learning_curves.py")
    assert "train" not in fresh.pending("training")

    pattern = runs["model"][0].rpartition("-")[0] + "-*"
    fresh.configure(training=SMALL | {"checkpoints": [pattern]})
    assert "train" not in jobs_in(fresh.run("training"))
    own = pd.read_csv(fresh.results / "figures/training/runs.tsv", sep="\t")
    assert own["setting"].tolist() == ["your runs"] and own["loss"][0] == runs["loss"][0]
