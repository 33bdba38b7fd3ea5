"""The estimate that opens a run, the work that its bar counts, and the lines that close it."""

import logging
import tracemalloc
from dataclasses import asdict, replace
from pathlib import Path

import pytest
import torch
from study import CHECKOUT

from attention_spectra import InputError, load_graph, random_walk, simulate
from attention_spectra.core.entries import writing
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.prompt import Prompt
from attention_spectra.core.store import DESCRIPTION, context_key, words_key
from attention_spectra.core.trial_size import TrialSize
from attention_spectra.pca.covariances import draw_covariances
from attention_spectra.pca.encodings import encodings_by_length
from attention_spectra.pca.sweeps import sweep_dimensions
from attention_spectra.pipeline.cache.models import StoredModel
from attention_spectra.pipeline.console import closing, estimate
from attention_spectra.pipeline.console.cost import PROCESS_BYTES, Cost
from attention_spectra.pipeline.console.progress import Display, Progress
from attention_spectra.pipeline.execute import resources
from attention_spectra.pipeline.execute.lookahead import Lookahead, temporary_folder
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.params.models import ProbeParams
from attention_spectra.pipeline.plan.measurement_version import measurement_versions
from attention_spectra.pipeline.plan.run import plan_run
from attention_spectra.report.questions import QUESTIONS

MODEL = ModelSource("m", "c", "m", "c", 100_000, 30, 9, 576, 135_000_000, opening_length=1)
LAPTOP = Machine("cpu", cluster=False, conda=False)


@pytest.fixture
def expect(tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "memory_bytes", lambda: 16e9)
    monkeypatch.setattr(estimate, "free_bytes", lambda _: 50e9)

    def expected(target="graph_study", machine=LAPTOP, model=MODEL, **config):
        """The model's store knows its description and words, as after the early checks."""
        run = plan_run(config | {"outdir": str(tmp_path)}, CHECKOUT, [target])
        workspace = Workspace(run.plan.cache, temporary_folder(), opens_models=False)
        params, prompt = next(run.plan.jobs_of("model")).params, Prompt(**run.plan.config["prompt"])
        store = StoredModel(params, measurement_versions(adopt=True), workspace).store
        if model:
            words = load_graph(run.plan.config["graphs"][0]).words
            store.save_note(DESCRIPTION, asdict(model))
            store.save_note(words_key(words, [], prompt), {"words": words, "notices": []})
            store.save_note(context_key(words, prompt), {"context": model.context})
        lookahead, pending = Lookahead(workspace), run.pending([target])
        incomplete = lookahead.incomplete(pending)
        if not machine.cluster:
            run.passes.merge_by_model(incomplete)
        missing = lookahead.missing_placements
        pending += [job for records in incomplete for job in run.passes.before(records, missing)]
        expected.store, expected.lookups = store, [lookahead.lookups(job) for job in incomplete]
        return estimate.estimate(run.plan, pending, lookahead, machine, 1)

    return expected


def of_stage(expected, rule):
    (cost,) = (cost for job, cost in expected.costs.items() if job.rule == rule)
    return cost


def test_the_defaults_fit_and_are_stated_in_one_line(expect, tmp_path, capsys, caplog):
    (expected := expect("all")).check(tmp_path)
    expected.announce()
    assert capsys.readouterr().err.startswith("Estimate: about ")
    assert not caplog.records
    assert of_stage(expected, "probe").records == 3 * 8 + 1


def test_commas_cost_a_model_as_much_as_a_walk_of_twice_the_length(expect):
    commas = expect(walk={"length": 2000}, prompt={"separator": ", "})
    long = expect(walk={"length": 4000})
    assert of_stage(commas, "probe").seconds == pytest.approx(of_stage(long, "probe").seconds, 0.01)


def test_too_much_memory_is_refused_unless_a_cluster_has_it(expect, tmp_path):
    huge = {"dimension": 4096, "layers": 256}
    with pytest.raises(InputError, match=r"`synthetic` .* GB of memory.*`synthetic\.dimension`"):
        expect(synthetic=huge).check(tmp_path)
    expect(synthetic=huge, machine=replace(LAPTOP, cluster=True)).check(tmp_path)


def test_results_that_would_fill_the_disk_are_refused(expect, tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "free_bytes", lambda _: 2e8)
    expect().check(tmp_path)
    with pytest.raises(InputError, match="`outdir`: the results would take"):
        expect(walk={"placements": 200}).check(tmp_path)


@pytest.mark.parametrize(
    ("config", "job"),
    [
        ({"walk": {"placements": 1000, "length": 8000}}, "probe"),
        ({"synthetic": {"long_lengths": [10**7], "long_walks": 1000}}, "synthetic"),
        ({"pca": {"wishart": {"covariances": 100, "prompts": 100, "steps": 10**5}}}, "pca_wishart"),
    ],
)
def test_a_run_of_days_is_announced_with_its_cause(expect, caplog, config, job):
    expect("all", **config).announce()
    assert f"the job `{job}`" in caplog.text and " days" in caplog.text


def test_a_model_of_unknown_size_is_said_to_be_left_out(expect, caplog):
    expect(model=None).announce()
    assert "leaves out HuggingFaceTB/SmolLM2-360M" in caplog.text


def test_automatic_walks_cost_more_on_a_graph_that_is_slow_to_cover(expect):
    quick, slow = (of_stage(expect(graphs=g), "probe") for g in ("complete-60", "path-60"))
    assert slow.seconds > 5 * quick.seconds


def test_only_what_is_pending_counts(expect):
    before = expect()
    with writing(next(job.path for job in before.costs if job.rule == "synthetic"), {}):
        pass
    for lookup in expect.lookups[0][:13]:
        expect.store.save_record(lookup.key, "auto", Path.touch, {"source": {"dtype": "float32"}})
    after = expect()
    assert "synthetic" not in {job.rule for job in after.costs}
    assert of_stage(after, "probe").records == 12


def test_huge_walks_are_only_sampled_and_counted_in_full(expect):
    assert of_stage(expect(walk={"placements": 900, "length": 4000}), "probe").records == 2701
    assert expect.lookups == [None]


def test_the_synthetic_models_memory_is_near_what_it_allocates(expect):
    sizes, graph = {"dimension": 128, "layers": 32}, load_graph("grid-4x4")
    tracemalloc.start()
    simulate(graph, random_walk(graph, 2560, seed=0), **sizes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    cost = of_stage(expect(synthetic=sizes | {"long_lengths": [200]}), "synthetic")
    assert cost.memory - PROCESS_BYTES == pytest.approx(peak, rel=0.2)


def test_the_pca_studys_disk_grows_by_the_arrays_that_it_stores(expect):
    def disk(stage, **settings):
        return of_stage(expect("pca_study", pca={"runs": 2, "dimension": 3} | settings), stage).disk

    cpu, cov, lengths = torch.device("cpu"), draw_covariances(0, 2, 3), [4, 8, 16]
    few, many = (disk("pca_limits", limits={"lengths": lengths, "samples": n}) for n in (100, 150))
    drawn = encodings_by_length(cov, lengths, 50, 0, cpu).values()
    assert many - few == sum(samples.nbytes for samples in drawn)

    sweeps = {"dimension_steps": 100, "dimension_runs": 4}
    few, many = (disk("pca_sweeps", sweeps=sweeps | {"dimensions": d}) for d in ([3, 5], [3, 5, 8]))
    trained = sweep_dimensions(sweeps | {"dimensions": [8]}, 0, cpu).values()
    assert many - few == sum(run.states.nbytes + run.target.nbytes for run in trained)


def test_work_is_weighted_by_cost_and_a_model_counts_record_by_record(expect, tmp_path):
    jobs = {job.rule: job for job in expect().costs}
    (store := tmp_path / "store").mkdir()
    (store / "earlier").mkdir()
    work = Progress(
        {jobs["walks"]: Cost(10), jobs["probe"]: Cost(45, threads=2, store=store, records=3)}
    )
    for number, stage in enumerate(("walks", "probe")):
        work.start(number, stage, {"stage": stage, "job": jobs[stage].name})
    work.end(0)
    assert (work.share, work.labels) == (0.1, "probe SmolLM2-360M")
    (store / "record").mkdir()
    (store / ".unfinished").mkdir()
    assert work.share == 0.4
    work.end(1)
    assert work.share == 1


def test_the_estimate_and_a_clusters_request_follow_streaming(monkeypatch):
    monkeypatch.setattr(resources, "memory_bytes", lambda: 16e9)
    llama = ModelSource("l", None, "l", None, 8192, 32, 32, 4096, 8 * 10**9)
    llama = replace(llama, streamed_parameters=13 * 10**8)

    def held(machine, memory=None):
        params = ProbeParams([], "auto", [], "cpu", memory, None)
        return resources.held_bytes(llama, params, machine) / 1e9

    cluster = replace(LAPTOP, cluster=True)
    assert [held(LAPTOP), held(cluster), held(cluster, 8)] == pytest.approx([5.2, 32, 5.2])


def test_a_run_ends_with_the_claims_that_answer_the_reports_questions(tmp_path):
    rows = [
        "claim|subject|measured|low|high|null|verdict",
        "graph-geometry|a on g|0.8804|0.7723|0.9886|0.1335|holds",
        "denoising|a on g|0.25|||0|fails",
        "graph-geometry|a on g (mine)|||||not applicable",
    ]
    (tmp_path / "claims.tsv").write_text("\n".join(rows).replace("|", "\t"))
    assert closing.closing_lines(tmp_path, ["a on g (mine)"]).splitlines()[:-1] == [
        next(iter(QUESTIONS)),
        "  holds         graph-geometry, a on g: 0.88 [0.772, 0.989], null 0.134",
        "Your own findings",
        "  not applicable  graph-geometry, a on g (mine)",
        closing.NULL_MEANS,
        "Verdicts: holds 1, fails 1, inconclusive 0, not applicable 1",
    ]


def test_a_killed_job_is_explained_and_an_interrupted_one_is_no_failure(capsys):
    display = Display()

    def shown(text="", level=logging.ERROR, **told):
        return display.filter(logging.makeLogRecord({"msg": text, "levelno": level, **told}))

    assert shown("Unlocked working directory.", logging.INFO)
    assert not shown(level=logging.INFO, event="workflow_started")
    assert shown("MissingOutputException in rule page")
    assert not shown("CalledProcessError: Command 'x' died with <Signals.SIGKILL: 9>.")
    assert "SIGKILL, as when memory runs out" in capsys.readouterr().err
    assert shown("Terminating processes on user request", logging.INFO)
    assert not shown("CalledProcessError: Command 'x' died with <Signals.SIGINT: 2>.")
    assert not shown(event="job_error", jobid=1, rule_name="probe", log=["x.log"])
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(("width", "passes"), [(960, 1), (2048, 2)])
def test_the_memory_of_a_second_lane_is_counted(width, passes):
    trials = [TrialSize(0, True, 1, 2560, 1, 16, 8, 0, False, False)]
    model = replace(MODEL, hidden_size=width)
    one_pass = resources.pass_bytes(trials, model, whole_on_cpu=False)
    assert resources.pass_bytes(trials, model, whole_on_cpu=True) == passes * one_pass > 0
