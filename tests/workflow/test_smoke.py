"""Everything once, on a real pretrained model."""

import json
import os
import re

import pandas as pd
import pytest
from study import jobs_in

pytestmark = [pytest.mark.workflow, pytest.mark.hub]

# These need a user's own files, or are commands of their own. Other tests run them.
ELSEWHERE = {
    *("file_graph", "word_list", "imported_states", "imported_metrics", "pca_table"),
    *("graph_study", "pca_study", "export_walks", "verify", "record", "prune"),
    *("prune_records", "stage", "own_finding", "walk_file", "shared_words"),
}
# The early checks have made their entries by the time that Snakemake starts.
MADE_EARLY = {"family_graph", "model", "vocabulary", "plain_vocabulary", "walks"}
STATES = ["double_convergence", "geometry", "energy"]
FIGURES = {
    "graph/grid-4x4/SmolLM2-135M": [
        *STATES,
        *("noise_robustness", "attention_types", "token_scatter", "semantics"),
        *("attention_assumptions", "block_budget", "block_theory"),
    ],
    "graph/grid-4x4/synthetic": [
        *STATES,
        *(f"{kind}_convergence" for kind in ("context", "layer", "general", "component")),
    ],
    "pca": [
        *("landscape", "softmax_alignment", "linear_alignment", "wishart_alignment", "oja"),
        *("concentration", "encodings", "wasserstein", "sweeps"),
        *("linear_risk", "linear_landscape", "wishart_landscape"),
    ],
    "extended/*": [
        *("emergence", "transition_scaling", "semantic_prior", "head_ablation", "rival_operators"),
        *("off_walk", "filter_response", "noise_sweep", "model_scaling", "bridge"),
        *("ideal_attention", "mode_removal", "direction"),
    ],
}
# These have tests of their own.
ON_REQUEST = {
    *("published", "download", "published_metrics"),
    *("training", "train", "checkpoint_records", "training_metrics"),
}
COLUMNS = "claim subject statement measured low high null criterion verdict control replicates note"


def test_the_smoke_config_runs_every_rule_and_keeps_the_contract(fresh):
    fresh.environment = {name: os.environ.get(name) for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE")}
    ran = jobs_in(fresh.run("all", "extended", configfile="config/smoke.yaml"))

    sources = [fresh.project / "workflow/Snakefile", *fresh.project.glob("workflow/rules/*.smk")]
    rules = {
        name
        for file in sources
        for name in re.findall(r"^(?:rule|use rule \w+ as) (\w+)", file.read_text(), re.M)
    }
    assert rules - set(ran) == ELSEWHERE | MADE_EARLY | ON_REQUEST
    for folder, names in FIGURES.items():
        for pattern in (f"{name}.{kind}" for name in names for kind in ("pdf", "png", "tsv")):
            (file,) = fresh.results.glob(f"figures/{folder}/{pattern}")
            assert file.stat().st_size > 0
    claims = pd.read_csv(fresh.results / "claims.tsv", sep="\t")
    assert list(claims) == COLUMNS.split()
    assert set(claims["verdict"]) <= {"holds", "fails", "inconclusive", "not applicable"}
    assert {"graph-geometry", "softmax-recovers-pc", "bridge"} <= set(claims["claim"])
    assert (
        claims.loc[claims["verdict"].isin(["inconclusive", "not applicable"]), "note"].notna().all()
    )
    provenance = json.loads((fresh.results / "provenance.json").read_bytes())
    (model,) = fresh.results.glob("cache/model/*/model.json")
    assert json.loads(model.read_bytes())["commit"] in json.dumps(provenance)
    assert "SmolLM2-135M" in (fresh.results / "report.html").read_text(encoding="utf-8")
    assert fresh.pending("all", "extended", configfile="config/smoke.yaml") == {}
