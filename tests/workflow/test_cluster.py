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
from attention_spectra.pipeline.execute import machine, resources
from attention_spectra.pipeline.execute.machine import Machine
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
    return next(plan_run(config, CHECKOUT).plan.stage("probe"))


def store(job, file, content):
    shutil.rmtree(job.path, ignore_errors=True)
    with writing(job.path, {}) as folder:
        (folder / file).write_text(json.dumps(content))


def pretend(job, **sizes):
    store(job.made_by("model")[0], "model.json", sizes)


def test_requests_follow_the_model(probe_job):
    cards, cores = Machine("cuda", True, False), Machine("cpu", True, False)
    pretend(probe_job, parameters=8e9, blocks=32, hidden_size=4096)
    on_card, on_cores = (resources.model_request(probe_job, m, 8) for m in (cards, cores))
    assert (on_card.gpu, on_cores.gpu) == (1, 0)
    assert 16_000 < on_card.mem_mb < 32_000 < on_cores.mem_mb < 64_000
    pretend(probe_job, parameters=70e9, blocks=80, hidden_size=8192)
    assert resources.model_request(probe_job, cards, 4).gpu == 5  # 140 GB of weights
    assert resources.model_request(probe_job, Machine("cuda:0", True, False), 4).gpu == 1


def test_time_follows_the_walks(probe_job):
    pretend(probe_job, parameters=1e12, blocks=2, hidden_size=32)
    cores = Machine("cpu", True, False)
    before = resources.model_request(probe_job, cores, 1).runtime
    trial = {"placement": 0, "clean": True, "walks": 1, "length": 96, "words": 6, "windows": 3}
    store(probe_job.made_by("walks")[0], "sizes.json", [trial] * 5)  # where six were guessed
    one_walk = 2 * 1e12 * 96 / resources.FLOPS["thread"] / 60
    assert before - resources.model_request(probe_job, cores, 1).runtime == pytest.approx(
        one_walk, abs=1
    )


@pytest.mark.parametrize(
    ("gres", "cpu_build", "expected"),
    [("(null)\ngpu:a100:4\n", False, True), ("(null)\n", False, False), ("gpu:1\n", True, False)],
)
def test_auto_asks_for_a_card_where_one_can_be_used(monkeypatch, gres, cpu_build, expected):
    monkeypatch.setattr(machine, "output_of", lambda program, *_: gres * (program == "sinfo"))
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
