import os
import shutil
import signal
import time
from contextlib import suppress

import pytest
from study import Study, jobs_in, prepend

pytestmark = pytest.mark.workflow

GEOMETRY = "findings/graph/geometry.py"
TABLES = {"probe_metrics", "synthetic_metrics"}
SUMMING_UP = {"claims", "page", "all", "graph_study"}


def computing(jobs):
    return {rule for rule in jobs if rule not in SUMMING_UP and not rule.startswith("publish")}


def dates(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_a_second_run_does_nothing(study):
    before = dates(study.results)
    assert "Nothing to be done" in study.run()
    assert dates(study.results) == before


def test_the_console_names_jobs_and_not_their_files(finished):
    assert "probe tiny-" in finished.output
    assert ".pdf" not in finished.output


def test_editing_a_finding_trains_nothing_and_runs_no_model(study):
    for file in (GEOMETRY, "findings/pca/oja.py", "metrics/cosine.py"):
        study.edit(file)
    pending = study.pending()
    assert computing(pending) == {*TABLES, "pca_metrics", "figures"}
    assert pending["figures"] == 3


def test_editing_a_module_of_the_probe_reruns_the_language_model_alone(study):
    study.edit("llm/engine/batches.py")
    assert computing(study.pending()) == {
        *("vocabulary", "walks", "weights", "probe", "records"),
        *("measures", "controls", "probe_metrics", "compare", "figures"),
    }


def test_a_changed_parameter_is_noticed_without_snakemakes_records(study):
    study.forget()
    assert study.pending() == {}
    study.configure(walk={"noise": 0.2})
    pending = computing(study.pending())
    assert {"walks", "probe", "synthetic"} <= pending
    assert not {"model", "pca_training"} & pending


def test_a_restored_cache_with_new_dates_reruns_nothing(study):
    study.forget()
    # Every input becomes newer than what was made from it.
    for age, path in enumerate(sorted(study.root.rglob("*"), key=os.path.getmtime)):
        os.utime(path, (time.time() - 2 * age,) * 2)
    assert study.pending() == {}


def test_a_result_path_follows_the_config_and_going_back_costs_nothing(study):
    target = "results/figures/graph/ring-6/synthetic/layer_convergence.tsv"
    table, original = study.folder / target, study.tables()
    before = table.read_bytes()
    study.configure(synthetic={"weights": [0.2, 0.7, 0.05, 0.05]})
    study.forget()
    study.run(target)
    assert table.read_bytes() != before

    study.configure()
    ran = jobs_in(study.run())
    assert all(rule == "all" or rule.startswith("publish") for rule in ran)
    assert study.tables() == original


def test_a_graph_is_added_and_dropped_without_touching_anything_else(study):
    kept = dates(study.results / "cache") | dates(study.results / "figures")
    study.configure(graphs=["path-5", "ring-6"])
    assert jobs_in(study.run())["records"] == 1
    added = study.results / "figures" / "graph" / "path-5"
    assert (added / "tiny" / "geometry.png").is_file()
    assert kept.items() <= dates(study.results).items()

    mine = [added / "tiny" / "notes.txt", study.results / "draft.pdf"]
    for file in mine:
        file.write_text("mine")
    study.configure()
    output = study.run()
    assert not computing(jobs_in(output))
    assert "withdrew 37 of the files in results/figures/graph/path-5/tiny" in output
    assert list(dates(added)) == mine[:1]
    assert mine[1].read_text() == "mine"
    assert "path-5" not in (study.results / "claims.tsv").read_text()


def test_a_cache_copied_elsewhere_redraws_without_the_model(finished, tmp_path):
    laptop = Study(tmp_path, finished.source, hub_cache=tmp_path / "no models")
    shutil.copytree(finished.results / "cache", laptop.results / "cache", copy_function=shutil.copy)
    laptop.edit(GEOMETRY)
    assert computing(jobs_in(laptop.run())) == {*TABLES, "figures"}
    assert laptop.tables() == finished.tables()


def test_what_is_damaged_is_made_again_and_what_is_the_users_is_kept(study):
    results, original = study.results, study.tables()
    (records,), (page,) = (list(results.glob(f"cache/{name}/*")) for name in ("records", "page"))
    lost = (records / "noisy.0.npz").read_bytes()
    for name in ("clean.1.npz", "noisy.0.npz"):
        (records / name).unlink()
    next(f for f in results.glob("cache/store/*/*/*.npz") if f.read_bytes() == lost).write_text("")
    (page / "report.html").write_text("")
    (results / "report.html").write_text("")
    pdf = next(results.glob("cache/figures/*tiny*/energy.pdf"))
    whole = pdf.read_bytes()
    pdf.write_bytes(whole[:1000])
    shutil.rmtree(emptied := next(results.glob("cache/probe_metrics/*")))
    emptied.mkdir()
    (results / "figures" / "pca" / "sweeps.pdf").write_text("")
    mine = [results / "claims.tex", results / "figures" / "pca" / "oja.png"]
    for file in mine:
        file.write_text("mine")

    output = study.run()

    assert study.tokens_read() == 97
    assert study.tables() == original
    assert pdf.read_bytes() == whole
    assert (results / "figures" / "pca" / "sweeps.pdf").read_bytes().startswith(b"%PDF")
    assert "</html>" in (results / "report.html").read_text("utf-8")
    for entry in (records, page, pdf.parent, emptied):
        assert f"notice: {entry.relative_to(study.folder)} is damaged" in output
    for file in mine:
        assert file.with_stem(f"{file.stem}.yours-1").read_text() == "mine"
        assert file.read_bytes() != b"mine"
        assert f"kept as {file.stem}.yours-1" in output
    assert len(list(results.rglob("*.yours-*"))) == len(mine)


def test_a_damaged_table_is_made_again_although_the_report_is_current(study):
    (table,) = study.results.glob("cache/probe_metrics/*/claims.tsv")
    before = table.read_bytes()
    table.write_text("")
    assert "is damaged, so it is made again" in study.run()
    assert table.read_bytes() == before and study.tokens_read() == 0


def test_a_file_that_is_saved_over_during_a_run_is_not_cached_under_its_old_key(fresh):
    (fresh.folder / "ring.csv").write_text("a,b\nb,c\nc,d\nd,a\n")
    prepend(
        fresh.scripts / "file_graph.py", "print('a,c', file=open('ring.csv', 'a'), flush=True)\n"
    )
    fresh.configure(graphs=["ring.csv"], models=[])
    assert "ring.csv has changed" in fresh.run("export_walks", succeeds=False)
    assert not list(fresh.results.glob("cache/file_graph/*"))


def test_nor_is_the_result_of_code_that_is_edited_during_a_run(fresh):
    edited = str(fresh.library / "graphs" / "graph.py")
    prepend(fresh.scripts / "spectrum.py", f"print(file=open({edited!r}, 'a'), flush=True)\n")
    fresh.configure(models=[])
    assert "code has changed" in fresh.run("graph_study", "--until", "spectrum", succeeds=False)
    assert not list(fresh.results.glob("cache/spectrum/*"))


@pytest.fixture(scope="module")
def killed(tmp_path_factory, source, hub_cache):
    """A fresh run, killed after its model's fourth pass, and then run again."""
    study = Study(tmp_path_factory.mktemp("killed"), source, hub_cache)
    (study.folder / "hold").write_text("4")
    neighbour = Study(tmp_path_factory.mktemp("neighbour"), source, hub_cache)
    neighbour.configure(outdir=str(study.results))
    process = study.start("results/figures/graph/ring-6/tiny/geometry.tsv")
    try:
        while not (study.folder / "held").exists():
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.1)
        study.rival, study.neighbour = study.run(succeeds=False), neighbour.run(succeeds=False)
        process.kill()  # only the main process: its job must then end by itself
        process.communicate(timeout=60)  # this returns once the job has let go of the pipe
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    study.left, study.left_locks = list(study.results.glob("cache/probe/*")), study.locks()
    study.before = study.tokens_read()
    (study.folder / "hold").unlink()
    study.run("--until", "claims")
    study.after = study.tokens_read()
    return study


def test_a_living_run_keeps_its_lock_and_its_outdir(killed):
    assert "cannot be locked" in killed.rival
    assert "another run is writing to" in killed.neighbour.splitlines()[-1]


def test_a_killed_job_leaves_no_result_and_the_next_run_reads_only_the_rest(killed, finished):
    assert killed.left_locks
    assert [path.name[0] for path in killed.left] == ["."]
    assert (killed.before, killed.after) == (6 * 2 + 3 * 97, 3 * 97)
    assert finished.tokens == killed.before + killed.after
    assert not list(killed.results.glob("cache/*/.*"))
    assert not killed.locks()


def test_two_fresh_runs_give_identical_tables(killed, finished):
    assert len(finished.cached_tables()) > 40
    assert killed.cached_tables() == finished.cached_tables()
