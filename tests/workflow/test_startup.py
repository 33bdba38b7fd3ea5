"""What happens before any job starts."""

import os
import pty
import re
import subprocess
import sys
import termios
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

pytestmark = pytest.mark.workflow


class RefusingHub(BaseHTTPRequestHandler):
    def do_GET(self):
        gated = "gated" in self.path
        self.send_response(403 if gated else 404)
        self.send_header("X-Error-Code", "GatedRepo" if gated else "RepoNotFound")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def refusing_hub():
    with HTTPServer(("127.0.0.1", 0), RefusingHub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        server.shutdown()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("modles=gpt2", "did you mean `models`"),
        ("walk={length: 500}", "reads at most 127 words, not 500"),
        ("walk={words: [apple, bird, car, egg, house, zyzzyva]}", "zyzzyva"),
        ("models=lab/gated", "is gated"),
        ("models=lab/absent", "check the spelling"),
    ],
)
def test_a_refusal_is_one_line_before_any_job(fresh, refusing_hub, setting, message):
    fresh.environment = refusing_hub
    output = fresh.run("--config", setting, succeeds=False)
    (line,) = [line for line in output.splitlines() if "error" in line.lower()]
    assert line.startswith("error: ")
    assert message in line
    assert output.splitlines()[-1] == line
    assert "Finished job" not in output
    assert not fresh.locks()


def test_the_papers_config_dry_runs_offline_and_without_heavy_imports(fresh):
    fresh.environment = {"PYTHONPROFILEIMPORTTIME": "1"}
    arguments = (
        "all",
        "extended",
        "--dry-run",
        f"--workflow-profile={fresh.project}/profiles/slurm",
    )
    output = fresh.run(*arguments, configfile="config/paper.yaml")
    assert "rule probe:" in output and "rule ablation:" in output
    assert "notice: meta-llama/Llama-3.1-8B is not a folder or in the local cache" in output
    imported = set(re.findall(r"^import time:.*\| +(\w+)", output, re.MULTILINE))
    assert "jsonschema" in imported
    assert not imported & {"torch", "transformers", "seaborn"}


@pytest.mark.parametrize("target", ["graph_study", "pca_study"])
def test_a_dry_run_notices_a_missing_card(fresh, target):
    fresh.environment = {"CUDA_VISIBLE_DEVICES": ""}
    output = fresh.run(target, "--dry-run", configfile="config/paper.yaml", succeeds=False)
    assert output.splitlines()[-1].startswith("error: device: cuda is absent: no GPU is visible")


def test_a_misspelt_target_is_refused_before_any_job(fresh):
    assert "did you mean `geometry`?" in fresh.run("geomtry", succeeds=False).splitlines()[-1]


def test_cores_swallow_no_target_and_the_users_own_win(fresh):
    output = fresh.run("graph_study", "--dry-run", "--cores", "7")
    assert "threads: 7" in output
    assert "pca_training" not in output


def test_what_cannot_fit_is_refused_before_any_job(fresh):
    huge = ("synthetic.dimension=4096", "synthetic.layers=256", "walk.windows=64")
    graph = ("models=[]", "graphs=complete-1000", "walk.length=2000")
    settings = (*huge, *graph, "synthetic.long_lengths=20000")
    output = fresh.run("graph_study", "--config", *settings, succeeds=False)
    assert output.splitlines()[-1].startswith("error: the job `synthetic` of complete-1000 would")
    assert "Finished job" not in output


def on_a_terminal(study, *arguments):
    """The exit status, all that was written, and the lines that stay on the screen."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    command = [sys.executable, "-m", "attention_spectra.cli", *arguments]
    variables, written = study.variables() | {"TERM": "xterm"}, b""
    process = subprocess.Popen(
        command, cwd=study.folder, env=variables, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    with (
        suppress(OSError),
        os.fdopen(ours, "rb", buffering=0) as screen,
    ):  # Linux ends with an error
        while chunk := screen.read(4096):
            written += chunk
    lines = [line.rpartition("\r")[2] for line in written.decode().split("\r\n")]
    return process.wait(), written.decode(), [line for line in lines if line.strip()]


def test_a_terminal_shows_a_bar_what_jobs_say_and_a_failure_once(fresh):
    (fresh.scripts / "controls.py").write_text(
        "import time\n"
        "def main(task):\n"
        "    print('a job speaks', flush=True)\n"
        "    time.sleep(2)\n"
        "    raise KeyError('planted ' + 'fault')\n"
    )
    arguments = ("graph_study", "--until", "controls")
    status, written, lines = on_a_terminal(fresh, *arguments, "--config", "models=[]")
    assert status == 1
    assert re.search(r"\d%\|.*left: controls grid-4x4", written)
    assert lines[1].startswith("Estimate: about ") and lines[2] == "a job speaks"
    assert written.count("planted fault") == 1 and lines[-2] == "KeyError: 'planted fault'"
    assert lines[-1].startswith("The job `controls` failed. Its log: ")
    assert "planted fault" in (fresh.folder / lines[-1].rpartition(" ")[2]).read_text()
    assert "Job stats" not in written
    assert "Job stats" in next(fresh.folder.glob(".snakemake/log/*")).read_text()
