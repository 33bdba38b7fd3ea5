"""The checks that come before any job, on the readings of a real plan."""

import numpy as np
import pytest
from huggingface_hub import constants
from pretend import pretend_gpus
from study import CHECKOUT, TINY
from tiny_models import save_tiny_model

from attention_spectra import InputError
from attention_spectra.core.entries import writing
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.pipeline.execute import check_models, preflight
from attention_spectra.pipeline.execute.check_files import repeat_what_was_read
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.plan.extended import WEEKDAYS
from attention_spectra.pipeline.plan.run import plan_run

SMALL = {f"{name}_graphs": ["ring-6"] for name in ("emergence", "scaling", "irregular")}


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    model = str(save_tiny_model(tmp_path / "model", [*NOUNS[:16], *WEEKDAYS], context=128))

    def checked(target="graph_study", dry_run=True, **changes):
        config = TINY | {"models": [model], "outdir": str(tmp_path / "results")} | changes
        run = plan_run(config, CHECKOUT, [target])
        readings = [job.settings for job in run.passes.unread(run.pending([target]))]
        check_models.check(run.plan.cache, run.plan.config["device"], readings, dry_run)
        return list(tmp_path.glob("results/cache/store/*/*"))

    checked.model = model
    return checked


def test_only_a_real_run_that_passes_stores_the_description_and_words(check):
    assert check() == []
    assert len(check(dry_run=False)) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": ["./runs/step-100"]}, "neither a folder nor a hub id"),
        ({"walk": {"length": 500}}, "reads at most 127 words, not 500"),
        ({"walk": {"words": [*NOUNS[:5], "zyzzyva"]}}, "zyzzyva"),
        ({"device": "cuda:3"}, "numbered 0 to 0"),
        ({"device": "cuda"}, "more than the 0.0 GB that cuda has"),
    ],
)
def test_a_dry_run_refuses_all_that_needs_no_network(check, monkeypatch, changes, message):
    pretend_gpus(monkeypatch, gigabytes=1e-6)
    with pytest.raises(InputError, match=message):
        check(**{"device": "cpu"} | changes)


def test_a_model_that_only_the_hub_can_vouch_for_stops_a_real_run_alone(check, capsys):
    check(models=["lab/elsewhere"])
    assert "a run will ask the hub" in capsys.readouterr().out
    with pytest.raises(InputError, match="without HF_HUB_OFFLINE"):
        check(models=["lab/elsewhere"], dry_run=False)


def test_more_heads_than_the_model_has_are_refused(check):
    with pytest.raises(InputError, match="has at most 8 heads, fewer than 32"):
        settings = {"model": check.model, "length": 64, "ablated_heads": [32], **SMALL}
        check("extended", extended=settings)


def check_files(folder, key, text, **settings):
    (file := folder / "mine.csv").write_text(text)
    config = {"models": [], key: str(file), "outdir": str(folder / "results"), **settings}
    preflight.check_files(plan := plan_run(config, CHECKOUT).plan)
    return plan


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
        ("data", "x,y\n1,2\n3,\n4,4", {"missing": "drop"}, "2 rows × 2 columns ('x', 'y')"),
        ("data", "x,y\n1,2\n3,\n4,4", {"columns": "not y"}, "3 rows × 1 column ('x')"),
    ],
)
def test_a_setting_settles_a_refused_file_and_the_run_says_what_it_read(
    tmp_path, capsys, key, text, settings, said
):
    with pytest.raises(InputError, match=r"mine\.csv"):
        check_files(tmp_path, key, text)
    check_files(tmp_path, key, text, **settings)
    assert said in capsys.readouterr().err


def test_a_constant_table_is_refused_by_name_before_any_job(tmp_path):
    with pytest.raises(InputError, match=r"mine\.csv: the table is constant"):
        check_files(tmp_path, "data", "x,y\n1,2\n1,2")


def test_a_cached_job_repeats_what_it_read_under_todays_name(tmp_path, capsys):
    with writing(tmp_path / "entry", {"read": "3 words"}):
        pass
    repeat_what_was_read(tmp_path / "entry", {"file": "renamed.txt"})
    assert capsys.readouterr().err == "Read renamed.txt: 3 words\n"


def test_the_readers_notices_come_where_no_job_will_give_them(tmp_path, caplog):
    plan = check_files(tmp_path, "data", "id,x,y\n1,1,2\n2,3,1\n3,4,4")
    for dry_run in (False, True):
        preflight.check_run(plan, Machine("cpu", False, False), [], [], 1, dry_run)
        assert caplog.text.count("left out column 'id'") == dry_run
    with pytest.raises(InputError, match="constant"):
        check_files(tmp_path, "data", "label,x\n1,1\n2,1", standardise=True)
    assert "left out column 'label'" in caplog.text


def test_the_run_says_what_activations_it_read(tmp_path, capsys):
    np.savez(file := tmp_path / "a.npz", activations=np.ones((2, 24, 3)), words=[*NOUNS[:6]] * 4)
    config = {"models": [], "graphs": "ring-6", "activations": str(file), "outdir": str(tmp_path)}
    preflight.check_files(plan_run(config, CHECKOUT).plan)
    assert f"Read {file}: 2 layers × 24 tokens × 3 dimensions" in capsys.readouterr().err
