from pathlib import Path

import pytest
import yaml

from attention_spectra import InputError
from attention_spectra.pipeline.plan.config import resolve_config
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.pca_study import pca_study
from attention_spectra.pipeline.plan.run import plan_run

PROJECT = Path(__file__).parents[2]


def planned(**given):
    plan = Plan(resolve_config(given, PROJECT), PROJECT)
    plan.sections = list(pca_study(plan))
    return plan


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({"sweeps": {"steps": 7}}, {"pca_sweeps"}),
        ({"limits": {"samples": 70}}, {"pca_limits"}),
        ({"linear": {"step": 0.5}}, {"pca_training"}),
        ({"wishart": {"steps": 7}}, {"pca_wishart", "pca_sweeps"}),
        ({"wishart": {"spike": 7}}, {"pca_wishart", "pca_sweeps", "pca_landscapes"}),
        ({"tables": {"steps": 7}}, set()),
    ],
)
def test_a_setting_reruns_only_the_jobs_that_use_it(change, stages):
    new = planned(pca=change).jobs.keys() - planned().jobs.keys()
    assert {stage for stage, _ in new} - {"pca_metrics", "figures"} == stages


@pytest.mark.parametrize("name", ["smoke", "paper"])
def test_the_shipped_configs_are_within_the_limits(name):
    config = yaml.safe_load((PROJECT / "config" / f"{name}.yaml").read_text(encoding="utf-8"))
    training, authors = planned(pca=config["pca"]).jobs_of("pca_training")
    assert training.params.softmax["batch"] == {"smoke": 8, "paper": 256}[name]
    assert (authors.params.softmax["step"], authors.params.softmax["batch"]) == (0.0001, 256)


def test_tables_with_one_base_name_get_a_folder_each(tmp_path):
    paths = [tmp_path / folder / "mes données.csv" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("1,2\n3,5\n")
    folders = [section.folder for section in planned(data=list(map(str, paths))).sections]
    assert folders[:2] == ["pca", "data/mes-donnees"]
    assert len(set(folders)) == 5


def test_the_components_target_trains_nothing_else(tmp_path):
    (table := tmp_path / "t.csv").write_text("1,2\n3,5\n")
    config = {"data": [str(table)], "outdir": str(tmp_path / "out")}
    run = plan_run(config, PROJECT, ["data_components"])
    scripts = {job.script for job in run.pending(["data_components"])}
    assert scripts == {"pca_components", "tables", "figures", "claims", "page"}


def test_a_missing_table_and_sizes_beyond_memory_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"`data`.*absent\.csv"):
        planned(data=[str(tmp_path / "absent.csv")])
    with pytest.raises(InputError, match=r"`pca\.softmax`"):
        planned(pca={"softmax": {"length": 100_000, "batch": 1000}})


@pytest.mark.parametrize(("asked", "used"), [("auto", "cpu"), ("cuda", "cuda"), ("mps", "mps")])
def test_training_stays_on_the_cpu_unless_a_device_is_named(asked, used):
    assert {getattr(job.params, "device", used) for job in planned(device=asked).jobs.values()} == {
        used
    }
