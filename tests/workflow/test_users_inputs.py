import os
import shutil

import numpy as np
import pandas as pd
import pytest
from study import jobs_in, manuals_finding
from tiny_models import save_tiny_model

from attention_spectra.core.entries import read_metadata

pytestmark = pytest.mark.workflow

STATIONS = ["north", "east", "south", "west", "centre"]
ODD = "mes données {v2}"


def write_edges(path, pairs):
    path.parent.mkdir(exist_ok=True)
    rows = [f"{STATIONS[a]},{STATIONS[b]}\n" for a, b in pairs]
    path.write_text("source,target\n" + "".join(rows))


def ring(nodes):
    return [(node, (node + 1) % nodes) for node in range(nodes)]


def test_a_model_folder_and_two_edge_lists_with_one_awkward_name(fresh):
    first, second = f"{ODD}/métro {{a}}.csv", "other/métro {a}.csv"
    write_edges(fresh.folder / first, ring(5))
    write_edges(fresh.folder / second, [*ring(4), (0, 2)])
    model = save_tiny_model(fresh.folder / ODD / "modèle {1}", STATIONS, context=128)
    fresh.configure(models=[f"{ODD}/{model.name}"], graphs=[first, second], outdir="résultats 1")
    published = "résultats 1/figures/graph/metro-a/modele-1/words.tsv"
    fresh.run("graph_study", published, "--until", "claims", published)

    outdir = fresh.folder / "résultats 1"
    words = [pd.read_csv(t, sep="\t") for t in outdir.glob("cache/probe_metrics/*/words.tsv")]
    assert (fresh.folder / published).is_file()
    assert sorted(table["word"].nunique() for table in words) == [4, 5]
    assert all(set(table["word"]) <= set(STATIONS) for table in words)
    claims = pd.read_csv(next(outdir.glob("cache/claims/*/claims.tsv")), sep="\t")
    assert len({subject.partition(": ")[0] for subject in claims["subject"]}) == 4

    assert fresh.tokens_read() > 0

    # Names are in no record's key, and the cache knows a folder that this machine lacks.
    (fresh.folder / ODD).rename(fresh.folder / "moved")
    fresh.configure(models=[f"{ODD}/{model.name}"], graphs=[second], outdir=outdir.name)
    assert "probe" not in fresh.pending("graph_study")
    model = (fresh.folder / "moved" / model.name).rename(fresh.folder / "renamed")
    (fresh.folder / "moved" / "métro {a}.csv").rename(fresh.folder / "renamed.csv")
    fresh.configure(models=["renamed"], graphs=["renamed.csv", second], outdir=outdir.name)
    assert jobs_in(fresh.run("graph_study", "--until", "records"))["records"] == 2
    assert fresh.tokens_read() == 0

    # New content under an old date is noticed, and only for the file that has it.
    write_edges(fresh.folder / second, ring(4))
    os.utime(fresh.folder / second, (0, 0))
    pending = fresh.pending("graph_study")
    assert (pending["probe"], pending["records"]) == (1, 1)
    write_edges(fresh.folder / second, [*ring(4), (0, 2)])
    shutil.rmtree(model)
    save_tiny_model(model, STATIONS, context=128, seed=1)
    pending = fresh.pending("graph_study")
    assert (pending["probe"], pending["records"]) == (1, 2)  # and the model is loaded once


def test_states_from_elsewhere_a_table_and_the_manuals_finding(study):
    random = np.random.default_rng(0)
    words = (study.results / "walks" / "ring-6" / "clean.0.txt").read_text().split()
    # The walk opens by listing the ring's words in order, and each state is its place on a circle.
    angles = np.array([words.index(word) for word in words]) * np.pi / 3
    circle = np.stack([np.cos(angles), np.sin(angles), 0 * angles, 0 * angles], axis=1)
    states = circle + random.normal(0, 0.01, (3, *circle.shape))
    (study.folder / ODD).mkdir()
    np.savez(study.folder / ODD / "états.npz", activations=states, words=np.array(words))
    rows = pd.DataFrame(random.normal(size=(200, 4)) * [5, 3, 2, 1], columns=[*"abcd"])
    rows.loc[7, "b"] = np.nan
    rows.to_csv(study.folder / ODD / "table.csv", index=False)

    (study.folder / ODD / "my_question.py").write_text(manuals_finding())
    files = {"activations": "états.npz", "data": "table.csv", "findings": "my_question.py"}

    settings = [f"{key}={ODD}/{name}" for key, name in files.items()]
    study.run("--config", *settings, "missing=drop", "columns=[not d]")
    said = {read_metadata(entry)["read"] for entry in study.results.glob("cache/pca_table/*")}
    assert said == {"199 rows × 3 columns ('a', 'b', 'c')"}

    figures = study.results / "figures"
    for name in ("double_convergence", "geometry", "energy"):
        assert (figures / "graph" / "ring-6" / "etats" / f"{name}.pdf").is_file()
    assert len(pd.read_csv(figures / "data" / "table" / "data_alignment.tsv", sep="\t")) > 0
    claims = pd.read_csv(study.results / "claims.tsv", sep="\t")
    imported = claims[claims["subject"].str.startswith("états")].set_index("claim")
    assert float(imported.loc["graph-geometry", "measured"]) > 0.95

    assert study.tokens_read() == 0
    (record, other) = (np.load(f) for f in sorted(study.results.glob("cache/records/*/clean.*")))
    expected = np.mean(
        [r["neighbour_probability"][0, slice(*r["windows"][-1])] for r in (record, other)]
    )
    table = pd.read_csv(figures / "findings" / "my_question" / "my_question.tsv", sep="\t")
    assert table["y"].iloc[-1] == pytest.approx(expected, rel=1e-5)
    assert "accuracy-rises" in set(claims["claim"])
    page = (study.results / "report.html").read_text("utf-8")
    assert "Your own findings" in page and "Accuracy against context" in page
