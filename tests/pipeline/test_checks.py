"""The checks that come before any long job, on the jobs of a real plan."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from checked import check_run_of
from huggingface_hub import constants
from pretend import pretend_gpus
from study import TINY
from tiny_models import save_tiny_model

from attention_spectra import InputError
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.pipeline.execute import early_checks
from attention_spectra.pipeline.execute.model_checks import check_models
from attention_spectra.pipeline.plan.extended import WEEKDAYS


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """The checks of models run in this process, where the hub and the GPU can be faked."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(early_checks, "_ask_subprocess", check_models)


@pytest.fixture
def check(tmp_path):
    save_tiny_model("model", [*NOUNS[:16], *WEEKDAYS], context=128)

    def stored_after_check(target="graph_study", dry_run=True, **changes):
        check_run_of(TINY | {"models": ["model"]} | changes, target, dry_run)
        return list(tmp_path.glob("results/cache/store/*/*"))

    return stored_after_check


def test_only_a_real_run_stores_the_description_words_and_walks(check, tmp_path):
    assert check() == [] and not (tmp_path / "results").exists()
    assert len(check(dry_run=False)) == 2
    assert len(list(tmp_path.glob("results/cache/walks/*/clean.1.npz"))) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": ["./runs/step-100"]}, "neither a folder nor a hub id"),
        ({"walk": {"length": 500}}, "reads at most 127 words, not 500"),
        ({"walk": {"words": [*NOUNS[:5], "zyzzyva"], "length": 96}}, "zyzzyva"),
        ({"device": "cuda:3"}, "numbered 0 to 0"),
        ({"device": "cuda"}, "may take on cuda, and cannot be streamed"),
    ],
)
def test_a_dry_run_refuses_all_that_needs_no_network(check, monkeypatch, changes, message):
    pretend_gpus(monkeypatch, gigabytes=1e-6)
    with pytest.raises(InputError, match=message):
        check(**{"device": "cpu"} | changes)


def test_a_model_that_only_the_hub_can_vouch_for_stops_a_real_run_alone(check, caplog):
    check(models=["lab/elsewhere"])
    assert caplog.text.count("a run will ask the hub") == 1
    with pytest.raises(InputError, match="without HF_HUB_OFFLINE"):
        check(models=["lab/elsewhere"], dry_run=False)


def test_more_heads_than_the_model_has_are_refused(check):
    with pytest.raises(InputError, match="has at most 8 heads, fewer than 32"):
        check("head_ablation", extended={"model": "model", "length": 64, "ablated_heads": [32]})


def test_a_vanished_folder_gets_a_notice_and_cannot_read_new_walks(check, caplog):
    check(dry_run=False)
    shutil.rmtree("model")
    with pytest.raises(InputError, match="its folder is not on this machine"):
        check(dry_run=False)
    assert "the weights of model are not on this machine" in caplog.text


def check_file(key, text, dry_run=True, **settings):
    Path("mine.csv").write_text(text)
    check_run_of({"models": [], "synthetic": False, key: "mine.csv", **settings}, "all", dry_run)


@pytest.mark.parametrize(
    ("key", "text", "settings", "said"),
    [
        ("graphs", "from,to,h\na,b,3\nb,a,2\nb,c,4", {"walk": {"weight": "none"}}, "no weights"),
        (
            "graphs",
            "from,to,h\na,b,3\nb,a,2\nb,c,4",
            {"walk": {"directed": "false"}},
            "3 nodes, 2 undirected edges, weights from 2.5 to 4",
        ),
        ("graphs", "a,b\nb,c\nc,d\nx,y", {"walk": {"component": "largest"}}, "4 nodes, 3 undir"),
        ("data", "x,y\n1,2\n3,\n4,4", {"missing": "drop"}, "2 rows × 2 columns ('x', 'y')"),
        ("data", "x,y\n1,2\n3,\n4,4", {"columns": "not y"}, "3 rows × 1 column ('x')"),
        ("data", "7,1\n1,2\n3,\n4,4", {"header": "true", "columns": "not 1"}, "3 rows × 1 col"),
    ],
)
def test_a_setting_settles_a_refused_file_and_the_run_says_what_it_read(
    capsys, key, text, settings, said
):
    with pytest.raises(InputError, match=r"mine\.csv"):
        check_file(key, text)
    check_file(key, text, **settings)
    assert said in capsys.readouterr().err


def test_a_finished_job_repeats_what_it_read(capsys):
    for _ in range(2):
        check_file("graphs", "a,b\nb,c", dry_run=False)
        assert capsys.readouterr().err.count("Read mine.csv: 3 nodes, 2 undirected edges") == 1


def test_a_tables_notices_come_early_only_where_no_job_will_give_them(caplog):
    for dry_run in (False, True):
        check_file("data", "id,x,y\n1,1,2\n2,3,1\n3,4,4", dry_run)
        assert caplog.text.count("left out column 'id'") == dry_run
    with pytest.raises(InputError, match=r"mine\.csv: the table is constant"):
        check_file("data", "label,x\n1,1\n2,1", dry_run=False, standardise=True)
    assert "left out column 'label'" in caplog.text


def test_the_run_says_what_activations_it_read(capsys):
    np.savez("a.npz", activations=np.ones((2, 24, 3)), words=[*NOUNS[:6]] * 4)
    check_run_of({"graphs": "ring-6", "activations": "a.npz"})
    assert "Read a.npz: 2 layers × 24 tokens × 3 dimensions" in capsys.readouterr().err
