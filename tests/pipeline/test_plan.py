import ast
import os
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from attention_spectra import InputError
from attention_spectra.core import digests
from attention_spectra.core.entries import writing
from attention_spectra.core.model_source import ModelSource
from attention_spectra.pipeline.execute.graph_files import load_graph_entry
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.checkpoints import checkpoints_of
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.keys import LIBRARY, code_closure
from attention_spectra.pipeline.plan.measurement_version import NOT_MEASURING, measuring_digest
from attention_spectra.pipeline.plan.names import name_all
from attention_spectra.pipeline.plan.run import plan_run

PROJECT = Path(__file__).parents[2]
SCRIPTS = PROJECT / "workflow" / "scripts"


def every_placement(_records):
    return range(1000)


def planned(stage=None, **config):
    jobs = plan_run(config, PROJECT).plan.jobs
    return {key for key in jobs if stage in (None, key[0])}


def test_more_models_keep_the_existing_records():
    """Where they share words, it is the store that keeps them: see test_comparing.py."""
    more = {"models": ["a/b", "HuggingFaceTB/SmolLM2-360M"], "walk": {"same_words": False}}
    assert planned("records") < planned("records", **more)


def test_checkpoints_are_in_numerical_order_and_share_their_walks_and_controls():
    models = ["a/b@step1000", "c/d", "a/b@step20", "a/b@step0"]
    run = plan_run({"models": models, "outdir": "absent"}, PROJECT)
    (compared,) = (section for section in run.sections if section.folder == "comparison/grid-4x4")
    *series, other, _ = compared.sources
    assert [source.model for source in series] == ["b@step0", "b@step20", "b@step1000"]
    assert compared.findings == ["comparison", "checkpoints"]
    for stage, count in {"walks": 1, "controls": 1, "records": 3}.items():
        jobs = {job for source in series for job in source.jobs if job.rule == stage}
        assert len(jobs) == count and jobs.isdisjoint(other.jobs)
    records = [job for source in series for job in source.jobs if job.rule == "records"]
    assert len({probe for job in records for probe in run.passes.before(job, every_placement)}) == 3


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["run/checkpoint-90", "run/checkpoint-100"], [("run", 90), ("run", 100)]),
        (
            ["o/m@stage1-step5-tokens1B", "o/m@stage1-step7-tokens2B"],
            [("m@stage1", 5), ("m@stage1", 7)],
        ),
        (
            ["a/r/step1", "a/r/step2", "b/r/step1", "b/r/step3"],
            [("a/r/", 1), ("a/r/", 2), ("b/r/", 1), ("b/r/", 3)],
        ),
        (["o/pythia-70m", "o/pythia-160m", "o/m@step5"], [None] * 3),
        (["o/m@step900k", "o/m@step1M", "jupiter-1", "jupiter-2"], [None] * 4),
    ],
)
def test_steps_are_read_from_names(names, expected):
    assert checkpoints_of(names) == expected


def test_a_figures_width_changes_no_table():
    assert {stage for stage, _ in planned(figures={"width": "3.4"}) - planned()} == {
        "figures",
        "page",
    }


def test_only_settings_that_change_a_record_change_its_key():
    before, sharing = planned("records"), {"batch_size": 2, "placements_per_job": 1}
    assert planned("records", probe=sharing, walk={"weighting": "perron"}) == before
    assert planned("records", outdir="elsewhere", synthetic={"layers": 3}, device="cpu") == before
    for change in ({"seed": 1}, {"probe": {"dtype": "bfloat16"}}, {"probe": {"adopt": False}}):
        assert planned("records", **change).isdisjoint(before)


def test_only_the_walk_targets_export_walks(tmp_path):
    """A finding's name may end as a target's does."""
    (tmp_path / "recall.py").write_text("READS = 'pca'")
    run = plan_run(
        {"findings": str(tmp_path / "recall.py"), "outdir": "absent"}, PROJECT, ["recall"]
    )
    assert not {job.rule for job in run.pending(["recall"])} & {"model", "records", "walks"}
    assert set(run.exports) <= set(run.asked_by("all")) & set(run.asked_by("imported_all"))


def test_planning_is_linear_in_the_number_of_checkpoints(monkeypatch):
    add, sizes = Plan.add, []

    def counting(plan, rule, slug, params, inputs=(), **options):
        sizes.append(len(repr(params)) + len(inputs))
        return add(plan, rule, slug, params, inputs, **options)

    def work(checkpoints):
        sizes.clear()
        models = [f"a/b@step{1000 + step}" for step in range(checkpoints)]
        plan_run({"models": models, "outdir": "absent"}, PROJECT)
        return sum(sizes)

    monkeypatch.setattr(Plan, "add", counting)
    few, more, most = work(20), work(40), work(60)
    assert most - more == pytest.approx(more - few, rel=0.01)


def test_only_the_files_that_are_loaded_identify_a_model(tmp_path, monkeypatch):
    def identity():
        run = plan_run({"models": "tuned"}, PROJECT)
        return next(run.plan.jobs_of("model")).params.identity

    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "tuned").mkdir()
    for name in ("config.json", "model.safetensors", "tokenizer.json", "optimizer.pt"):
        (folder / name).write_text("{}")
    seen = [identity()]
    (folder / "optimizer.pt").rename(folder / "README.md")
    assert identity() == seen[0]
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        (folder / name).write_text("{ }")
        seen.append(identity())
    assert len(set(seen)) == 4


@pytest.mark.parametrize(
    ("file", "addition", "same"),
    [
        ("llm/probe.py", "# a remark\n\n\n", True),
        ("llm/probe.py", '"""A docstring."""\n', True),
        ("llm/models/hub.py", "EDITED = True\n", True),
        ("metrics/alignment.py", "EDITED = True\n", True),
        ("llm/measures/predictions.py", "EDITED = True\n", False),
        ("llm/new/measure.py", "EDITED = True\n", False),
        ("core/record.py", "EDITED = True\n", False),
        ("graphs/spectra.py", "EDITED = True\n", False),
        ("graphs/walks.py", "EDITED = True\n", False),
    ],
)
def test_only_an_edit_to_what_measures_changes_the_version(tmp_path, file, addition, same):
    library = shutil.copytree(LIBRARY, tmp_path / "library")
    assert (library / file).is_file() or file.startswith("llm/new/")
    (library / file).parent.mkdir(exist_ok=True)
    with (library / file).open("a") as source:
        source.write(addition)
    assert (measuring_digest(library) == measuring_digest()) == same


def test_the_files_that_are_said_not_to_measure_exist():
    assert all((LIBRARY / name).is_file() for name in NOT_MEASURING)


@pytest.mark.parametrize("typed", ["ring-5", "./ring-5"])
def test_a_file_named_like_a_built_in_graph_is_read_as_a_file(tmp_path, monkeypatch, typed):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ring-5").write_text("a,b\nb,c\n")
    (job,) = plan_run({"graphs": typed}, PROJECT).plan.jobs_of("file_graph")
    assert load_graph_entry(make(job, Workspace(tmp_path))).words == ("a", "b", "c")


def test_a_cluster_reads_the_walks_that_two_studies_share_in_one_job():
    config = {"outdir": "absent", "models": "a/b", "walk": {"length": 1000, "placements": 16}}
    run = plan_run(config | {"extended": {"model": "a/b", "placements": 8}}, PROJECT)
    by_folder = {section.folder: section.tables.inputs_from("records") for section in run.sections}
    (study,), (further,) = by_folder["graph/grid-4x4/b"], by_folder["extended/filter_response"]
    assert (
        run.passes.before(further, every_placement) == run.passes.before(study, every_placement)[:1]
    )


def test_model_scaling_takes_the_words_that_the_compared_models_share():
    config = {"models": ["a/b", "c/d"], "walk": {"length": 1000}, "synthetic": False}
    run = plan_run(config | {"extended": {"model": "a/b", "scaling_models": ["c/d"]}}, PROJECT)
    records = {
        section.folder: [
            job for source in section.sources for job in source.jobs if job.rule == "records"
        ]
        for section in run.sections
    }
    (first,), (second,) = records["graph/grid-4x4/b"], records["graph/grid-4x4/d"]
    assert records["extended/model_scaling"] == [first, second]


def test_an_absent_folder_is_known_only_as_the_cache_saw_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def model(**config):
        return next(plan_run({"models": "a/final", **config}, PROJECT).plan.jobs_of("model"))

    def run_with(path, content):
        (tmp_path / path).mkdir(parents=True)
        (tmp_path / path / "config.json").write_text(content)
        with writing((job := model(models=path)).path, {"params": asdict(job.params)}) as folder:
            ModelSource(path, None, path, None, 9, 1, 1, 1, 1).save(folder)
        shutil.rmtree(path)
        return job

    first, second = run_with("a/final", "A"), run_with("b/final", "B")
    assert model().path == first.path
    assert model(probe={"tokenizer": "x/y"}).params.identity != first.params.identity
    run_with("a/final", "B")
    assert model().params.identity not in (job.params.identity for job in (first, second))


def test_the_summary_follows_the_target():
    def studies(*targets):
        return {s.study for s in plan_run({"outdir": "absent"}, PROJECT, targets).reported}

    assert studies() == studies("all") == {"graph", "pca"}
    assert studies("extended", "pca_study") == {"extended", "pca"}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"graphs": "gird-4x4"}, "`graphs`: gird-4x4 is not a file.*grid-4x4"),
        ({"activations": "absent.npz"}, "`activations`"),
        ({"activations_layer": 3}, "`activations_layer`"),
        ({"activations": "a.npz", "graphs": ["ring-4", "ring-5"]}, "one graph"),
        ({"models": "absent/checkpoint-*"}, "no folder matches"),
        ({"figures": {"width": "column"}}, "`figures.width`.*inches"),
        ({"outdir": __file__}, "`outdir`"),
    ],
)
def test_inputs_that_cannot_be_planned_are_named(config, message):
    with pytest.raises(InputError, match=message):
        planned(**config)


def test_names_are_safe_and_distinct():
    named = name_all(
        ["a/São Paulo", "b/são paulo", "org/synthetic", "x/m@step10", "東京"], ["synthetic"]
    )
    assert [named[0].slug, named[3].slug] == ["Sao-Paulo", "m-step10"]
    assert len({name.slug.lower() for name in named} | {"synthetic"}) == 6
    assert all(re.fullmatch(r"[\w.-]+", name.slug, re.ASCII) for name in named)


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        (["tuned/tiny", "tiny"], ["tuned/tiny", "tiny"]),
        (["tiny", "tuned/tiny"], ["tiny", "tuned/tiny"]),
        (["a/tiny", "b/tiny"], ["tiny", "b/tiny"]),
        (["a/東京", "b/東京"], ["東京", "b/東京"]),
    ],
)
def test_no_two_subjects_share_a_label(typed, labels):
    assert [name.label for name in name_all(typed)] == labels


def imports(path):
    nodes = ast.walk(ast.parse(path.read_text()))
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"cache keys do not follow the relative import in {path}"
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_keys_follow_every_import():
    for path in [*SCRIPTS.glob("*.py"), *LIBRARY.rglob("*.py")]:
        modules = {LIBRARY.parent / f"{name.replace('.', '/')}.py" for name in imports(path)}
        assert {module for module in modules if module.is_file()} <= code_closure([path]), path


def test_no_built_in_job_depends_on_the_whole_public_interface():
    for path in [*SCRIPTS.glob("*.py"), *LIBRARY.glob("findings/*/*.py")]:
        assert not {LIBRARY / "__init__.py", LIBRARY / "findings/__init__.py"} & code_closure(
            [path]
        )


SHARED = {"core", "graphs"}
MAY_IMPORT = {
    "core": {"core"},
    "graphs": SHARED,
    **{
        package: {*SHARED, package} for package in ("readers", "synthetic", "llm", "pca", "metrics")
    },
    "plots": {*SHARED, "metrics", "plots"},
    "report": {*SHARED, "metrics", "plots", "report"},
    "findings": {*SHARED, "metrics", "plots", "synthetic", "pca", "training", "findings"},
    "training": {*SHARED, "training"},
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_packages_import_only_downwards(package):
    reached = code_closure((LIBRARY / package).rglob("*.py"))
    assert {path.relative_to(LIBRARY).parts[0] for path in reached} <= MAY_IMPORT[package]
    outside = {name.partition(".")[0] for path in reached for name in imports(path)}
    assert "snakemake" not in outside
    assert ("transformers" in outside) == (package in ("llm", "training"))
    with_torch = {p.name for p in reached if "torch" in {n.partition(".")[0] for n in imports(p)}}
    assert with_torch <= {"tensors.py"} or package not in ("metrics", "plots", "report", "readers")


def test_another_tokenizer_is_only_for_the_users_own_models():
    jobs = plan_run({"models": "a/b", "probe": {"tokenizer": "x/y"}}, PROJECT).plan.jobs_of("model")
    assert [job.params.model for job in jobs if job.params.tokenizer] == ["a/b"]


def test_a_large_file_is_read_again_only_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(digests, "LARGE_FILE", 1)
    (tmp_path / ".snakemake").mkdir()
    file, digest = tmp_path / "weights", digests.content_digest
    file.write_text("one")
    first, before = digest(file), file.stat()
    with monkeypatch.context() as unreadable:
        unreadable.setattr(digests, "_sha256", None)
        assert digest(file) == first
    while file.stat().st_ctime_ns == before.st_ctime_ns:  # the clock ticks coarsely
        file.write_text("two")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert digest(file) != first
