"""The target `published`, against a server on this machine that has made-up files."""

import hashlib
import json
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from study import CHECKOUT

from attention_spectra import InputError, load_graph, random_walk, spectrum
from attention_spectra.core.tsv import read_table
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan import published
from attention_spectra.pipeline.plan.run import plan_run

SERVER = "ATTENTION_SPECTRA_GITHUB_RAW"


def drawing(graph, rng):
    """Word states that draw the graph."""
    coordinates = spectrum(graph).coordinates
    return np.hstack([5 * coordinates / coordinates.std(), rng.standard_normal((16, 20))])


def checksum(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Files in the two groups' formats, whose checksums take the place of the real ones."""
    rng, grid, root = np.random.default_rng(0), load_graph("grid-4x4"), tmp_path / "served"
    (folder := root / published.ARDITI).mkdir(parents=True)
    walk = random_walk(grid, 1400, 0)
    states = drawing(grid, rng)[walk[-200:]]
    np.savez(folder / "pca.npz", activations=states + rng.normal(0, 0.1, states.shape))
    (folder / "sequence.json").write_text(json.dumps([grid.words[node] for node in walk]))
    slow_then_fast = np.interp(np.log(np.arange(1, 1401)), [0, 3, 5.5], [0.1, 0.15, 0.95])
    np.savez(folder / "accuracies.npz", all_accs=rng.normal(slow_then_fast, 0.02, (16, 1400)))
    monkeypatch.setattr(published, "ARDITI_FILES", {f.name: checksum(f) for f in folder.iterdir()})
    for graph, (name, _) in published.KOWALYSHYN_FILES.items():
        (folder := root / published.KOWALYSHYN / name).mkdir(parents=True)
        file, means = folder / f"pca_{name}.npz", drawing(load_graph(graph), rng)
        np.savez(file, class_means_T1400=means, present_T1400=np.ones(16, bool))
        monkeypatch.setitem(published.KOWALYSHYN_FILES, graph, (name, checksum(file)))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv(SERVER, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield root
        server.shutdown()


def report_of(outdir):
    run = plan_run({"outdir": str(outdir)}, CHECKOUT, ["published"])
    workspace = Workspace(run.plan.cache)
    return read_table(make(run.claims, workspace) / "claims.tsv"), make(run.page, workspace)


@pytest.mark.slow
def test_each_file_gets_the_verdicts_that_it_can_decide_with_its_credit(served, tmp_path):
    claims, page = report_of(tmp_path / "out")
    held = claims[claims["verdict"] == "holds"].groupby("claim")["subject"].agg(list)
    assert len(held["graph-geometry"]) == 4
    assert held["stored-graph"] == held["transition"] == ["Llama-3.1-8B (Arditi) on grid-4x4"]
    text = (page / "report.html").read_text()
    assert all(credit in text for credit in ("Andy Arditi", "Apache", "Kowalyshyn", "MIT"))


def test_a_file_that_has_changed_is_refused(served, tmp_path):
    (served / published.ARDITI / "pca.npz").write_bytes(b"other")
    with pytest.raises(InputError, match="is not the expected file"):
        report_of(tmp_path / "out")


@pytest.mark.parametrize("target", ["all", "geometry", "extended"])
def test_no_other_target_downloads_them(tmp_path, target):
    run = plan_run({"outdir": str(tmp_path)}, CHECKOUT, [target])
    assert "download" not in {job.rule for job in run.pending([target])}


@pytest.mark.workflow
def test_without_a_network_it_fails_in_one_line(fresh, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv(SERVER, f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        output = fresh.run("published", succeeds=False)
    assert output.splitlines()[-1].endswith(f"needs a network once, or a mirror in {SERVER}")
    assert "Traceback" not in output and "Finished job" not in output
