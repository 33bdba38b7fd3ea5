import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from study import CHECKOUT, HUB_ID

from attention_spectra.core.entries import writing
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.trial_size import TrialSize, save_sizes
from attention_spectra.pipeline.execute import machine, resources
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.run import plan_run

pytestmark = pytest.mark.workflow

SLURM = ["--profile", "profiles/slurm"]
MOCKS = {
    "sbatch": 'printf "%s\\0" "$@" > submitted; echo "$PATH" > path; exit 1',
    "srun": 'while [[ $1 == -* ]]; do shift; done; echo "$HF_HUB_OFFLINE" > offline; exec "$@"',
    "sacctmgr": "echo physics",
    **dict.fromkeys(["sinfo", "sacct", "squeue", "scontrol", "scancel"], "true"),
}


def submitted(study, *arguments):
    """The options and the command of the one job that a mocked Slurm is given."""
    for name, script in MOCKS.items():
        (study.root / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (study.root / name).chmod(0o755)
    study.environment["PATH"] = f"{study.root}{os.pathsep}{os.environ['PATH']}"
    (records,) = study.results.glob("cache/records/*")
    for lost in (records, *study.results.glob("cache/store/*/*-auto")):
        shutil.rmtree(lost)
    study.run(
        str(records.relative_to(study.folder)),
        *SLURM,
        "--slurm-init-seconds-before-status-checks=1",
        *["--default-resources", "slurm_account=physics", "slurm_partition=small"],
        *arguments,
        succeeds=False,
    )
    *options, wrapped = (study.folder / "submitted").read_text().rstrip("\0").split("\0")
    return shlex.join(options), wrapped.removeprefix("--wrap=")


@pytest.fixture
def hub(hub_cache):
    """Serves the tiny model as huggingface.co would."""
    (files,) = hub_cache.glob("*/snapshots/*")

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            listing = {"id": HUB_ID, "siblings": [{"rfilename": f.name} for f in files.iterdir()]}
            file = files / self.path.rpartition("/")[2]
            body = file.read_bytes() if "/resolve/" in self.path else json.dumps(listing).encode()
            self.send_response(200)
            self.send_header("X-Repo-Commit", files.name)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        server.shutdown()


def test_a_submitted_job_names_the_site_and_runs_offline_after_a_purge(study, hub, tmp_path):
    """From an environment whose path has a space, which Snakemake does not quote."""
    (python := tmp_path / "my environment").symlink_to(sys.prefix)
    study.program = (python / "bin" / "python", "-m", "attention_spectra.cli")
    study.hub_cache = tmp_path / "purged"
    study.environment = hub | {"PYTHONPATH": str(study.library.parent)}
    asked, command = submitted(
        study,
        *["--set-resources", "probe:slurm_partition=cards", "probe:gres=gpu:a100:1"],
        *["--config", "probe={batch_size: 1}"],
    )
    for option in ("-A physics", "-p cards", "--gres=gpu:a100:1", "--cpus-per-task=8"):
        assert option in asked
    assert "--gpus" not in asked
    assert 3000 < int(re.search(r"--mem (\d+)", asked)[1]) < 3100  # the tiny model's, once known
    assert list(study.hub_cache.glob("*/snapshots/*/model.safetensors"))

    variables = study.variables() | {"SLURM_JOB_ID": "1"}
    del variables["HF_HUB_OFFLINE"]
    variables["PATH"] = (study.folder / "path").read_text().strip()  # Slurm passes it on
    words = shlex.split(command)
    Path(words[words.index("--wait-for-files") + 1]).mkdir()  # the run's own, gone with it
    subprocess.run(["bash", "-c", command], cwd=study.folder, env=variables, check=True)
    assert len(list(study.results.glob("cache/store/*/*/record.npz"))) == 7
    assert (study.folder / "offline").read_text() == "1\n"


def test_a_login_node_needs_no_card_to_ask_for_cards_on_one_node(study):
    asked, _ = submitted(study, "--config", "device=cuda")
    assert "--gpus=1" in asked and "--nodes=1" in asked


@pytest.mark.parametrize(("cards", "pretended"), [([], "12.9"), (["a card"], None)])
def test_conda_is_told_of_a_driver_only_where_there_is_none(monkeypatch, cards, pretended):
    monkeypatch.setattr(machine, "listed_gpus", lambda: cards)
    assert Machine("cuda", True, True).variables(False).get("CONDA_OVERRIDE_CUDA") == pretended
    assert "CONDA_OVERRIDE_CUDA" not in Machine("cpu", True, True).variables(False)


@pytest.fixture
def probe_job(tmp_path):
    config = {"outdir": str(tmp_path), "walk": {"length": 96, "placements": 2}}
    return next(plan_run(config, CHECKOUT).plan.jobs_of("probe"))


def request_for(job, machine, threads, parameters, blocks=2, width=32, walks=6):
    """What the job asks for once its model is described and its walks are drawn."""
    shutil.rmtree(job.cache, ignore_errors=True)
    with writing(job.input_from("model").path, {}) as folder:
        ModelSource("a/b", "c", "a/b", "c", 999, blocks, 4, width, parameters).save(folder)
    with writing(job.input_from("walks").path, {}) as folder:
        save_sizes(folder, [TrialSize(0, True, 1, 96, 1, 6, 3, 0, False, False)] * walks)
    return resources.model_request(job, Workspace(Path(job.cache)), machine, threads)


def test_requests_follow_the_model(probe_job):
    gpus, cores = Machine("cuda", True, False), Machine("cpu", True, False)
    on_gpu, on_cores = (request_for(probe_job, m, 8, 8e9, 32, 4096) for m in (gpus, cores))
    assert (on_gpu.gpu, on_cores.gpu) == (1, 0)
    assert 16_000 < on_gpu.mem_mb < 32_000 < on_cores.mem_mb < 64_000
    assert request_for(probe_job, gpus, 4, 70e9, 80, 8192).gpu == 5  # 140 GB of weights
    assert request_for(probe_job, Machine("cuda:0", True, False), 4, 70e9, 80, 8192).gpu == 1


def test_time_follows_the_walks(probe_job):
    cores = Machine("cpu", True, False)
    five, six = (request_for(probe_job, cores, 1, 1e12, walks=n).runtime for n in (5, 6))
    assert six - five == pytest.approx(2 * 1e12 * 96 / resources.THREAD_FLOPS / 60, abs=1)


@pytest.mark.parametrize(
    ("gres", "cpu_build", "expected"),
    [("(null)\ngpu:a100:4\n", False, True), ("(null)\n", False, False), ("gpu:1\n", True, False)],
)
def test_auto_asks_for_a_card_where_one_can_be_used(monkeypatch, gres, cpu_build, expected):
    monkeypatch.setattr(
        machine, "output_of", lambda program, *_: gres if program == "sinfo" else ""
    )
    monkeypatch.setattr(machine, "_torch_is_cpu_only", lambda: cpu_build)
    assert Machine("auto", cluster=True, conda=False).cuda == expected


@pytest.mark.parametrize("cores", [1, 2, 7, 64])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_two_models_never_fit_side_by_side_on_one_machine(device, cores):
    assert cores / 2 < resources.model_threads(Machine(device, False, False), cores) <= cores


@pytest.mark.optional
def test_a_real_slurm_runs_the_study(fresh):
    state = fresh.root / "slurm"
    wrapper = Path(__file__).with_name("with_slurm.sh")
    fresh.program = (wrapper, state, sys.executable, "-m", "attention_spectra.cli")
    fresh.environment = {"PYTHONPATH": str(fresh.library.parent)}
    fresh.run(
        "graph_study",
        *SLURM,
        "--slurm-status-command=squeue",
        "--slurm-init-seconds-before-status-checks=2",
        *["--set-resources", "probe:slurm_partition=cards", "probe:gres=gpu:pretend:1"],
        *["--config", "probe={placements_per_job: 1}"],
    )
    assert (fresh.results / "report.html").is_file()
    jobs = [job for job in (state / "jobs.txt").read_text().splitlines() if job]
    assert all("JobState=COMPLETED" in job for job in jobs)
    probes = [job for job in jobs if "Comment=rule_probe_wildcards" in job]
    assert len(probes) == 2
    for job in probes:
        assert "Partition=cards" in job
        assert "gpu:pretend:1" in job
        assert re.search(r"MinMemoryNode=30\d\dM", job)
