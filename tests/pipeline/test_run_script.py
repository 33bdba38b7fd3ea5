"""./run, against a stand-in for Python that records its calls and installs nothing."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from study import CHECKOUT

STAND_IN = """#!/usr/bin/env bash
echo "$*" >> "$CALLS"
if [[ $2 == venv ]]; then
    rm -rf "$4" && mkdir -p "$4/bin"
    for tool in python pip ruff mypy snakefmt snakemake; do cp "$0" "$4/bin/$tool"; done
fi
[[ $* != *"${FAILING:-nothing fails}"* ]]
"""


@pytest.fixture
def run(tmp_path):
    for name in ("run", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, tmp_path)
    shutil.copytree(CHECKOUT / "envs", tmp_path / "envs")
    for name, text in {"python3": STAND_IN, "nvidia-smi": '#!/bin/sh\necho "$GPUS"\n'}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def calls(*arguments, succeeds=True, **variables):
        log = tmp_path / "calls"
        log.write_text("")
        variables |= {"CALLS": str(log), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
        done = subprocess.run([tmp_path / "run", *arguments], env=variables, capture_output=True)
        assert (done.returncode == 0) == succeeds
        return log.read_text() + ("" if succeeds else done.stderr.decode())

    return calls


def test_it_installs_once_and_again_when_the_pins_change(run, tmp_path):
    first = run()
    assert "pins.txt" in first
    assert "pins-test.txt" not in first
    assert run("all") == "-P -m attention_spectra.cli all\n"
    (tmp_path / "envs" / "pins.txt").write_text("torch==9\n")
    assert "pins.txt" in run()


def test_an_interrupted_install_starts_afresh(run):
    assert "attention_spectra.cli" not in run(FAILING="pins.txt", succeeds=False)
    assert "venv --clear" in run()
    assert "venv" not in run()


def test_docs_installs_its_own_packages_and_passes_its_arguments_on(run):
    calls = run("docs", "--results", "other")
    assert "pins-docs.txt" in calls and "pins-test.txt" not in calls
    assert calls.endswith("-P -m manual --results other\n")


def test_a_failing_linter_fails_the_tests(run):
    assert re.search(r"pytest .*group -k name", run("test", "-k", "name"))
    assert "-m not (" in run("test", "quick")
    assert "pytest" not in run("test", FAILING="--lint", succeeds=False)


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux has two builds")
@pytest.mark.parametrize(
    "variables", [{"GPUS": "580.65.06, 8.0"}, {"ATTENTION_SPECTRA_TORCH": "cuda"}]
)
def test_cuda_comes_only_with_a_gpu_or_on_variablesand_then_stays(run, variables):
    assert "whl/cpu torch==" in run(FAILING="whl/cpu")
    switched = run(**variables)
    assert "uninstall --yes torch" in switched
    assert "whl/cpu" not in switched
    assert "install" not in run()


@pytest.mark.parametrize(
    ("gpus", "older"),
    [
        ("580.65.06, 9.0", False),
        ("590.44.01, 12.0", False),
        ("550.54.15, 8.0", True),  # an A100 under a driver for CUDA 12
        ("580.65.06, 7.0", True),  # a V100
        ("580.65.06, 8.0\n580.65.06, 6.1", True),
    ],
)
def test_the_build_follows_the_driver_and_every_gpu(run, gpus, older):
    installed = run(GPUS=gpus)
    assert ("whl/cu126 torch==" in installed) == older
    assert "whl/cpu" not in installed
    assert "install" not in run(ATTENTION_SPECTRA_TORCH="cuda")  # on the login node
    assert ("uninstall" in run(ATTENTION_SPECTRA_TORCH="cu130")) == older


@pytest.mark.parametrize("gpus", ["470.82.01, 7.0", "570.86.10, 12.0", "535.54.03, 3.7"])
def test_a_gpu_that_no_build_runs_on_is_refused_unless_the_user_does_without(run, gpus):
    output = run(GPUS=gpus, succeeds=False)
    assert gpus in output and "update the driver" in output and "pip" not in output
    assert "pins.txt" in run(GPUS=gpus, ATTENTION_SPECTRA_TORCH="cpu")


def test_pip_is_upgraded_before_it_reads_the_index_of_the_older_build(run):
    installed = run(GPUS="550.54.15, 8.0")
    assert installed.index("install pip>=23.3") < installed.index("whl/cu126")


def test_the_older_build_is_never_replaced_by_one_that_cannot_run(run):
    assert "pins.txt" not in run(GPUS="550.54.15, 8.0", FAILING="cu126", succeeds=False)


@pytest.mark.parametrize(
    ("pretence", "usable"),
    [
        ("sys.version_info = (3, 13, 2)", True),
        ("sys.version_info = (3, 10, 9)", False),
        ("sys.version_info = (3, 14, 0)", False),
        ("sys.version_info = (3, 15, 0)", False),
        ("sys.platform = 'darwin'; platform.machine = lambda: 'x86_64'", False),
    ],
)
def test_a_python_without_wheels_gives_way_to_another(run, tmp_path, pretence, usable):
    (tmp_path / "python3").rename(tmp_path / "python3.13")
    before = "import platform, sys, sysconfig; sysconfig.get_config_vars()"
    (tmp_path / "python3").write_text(
        f'#!/usr/bin/env bash\n[[ $1 == -c ]] || {{ echo chosen >> "$CALLS"; exit 1; }}\n'
        f'exec "{sys.executable}" -c "{before}; {pretence}; $2"\n'
    )
    (tmp_path / "python3").chmod(0o755)
    if not usable:
        assert "Python 3.11 to 3.13" in run(PYTHON="python3", succeeds=False)
    assert ("chosen" in run(succeeds=not usable)) == usable


def test_the_hosted_workflows_actions_have_left_node_20():
    oldest = {"checkout": 5, "setup-python": 6, "cache": 5, "upload-artifact": 6}
    oldest |= {"configure-pages": 6, "upload-pages-artifact": 5, "deploy-pages": 5}
    text = (CHECKOUT / ".github/workflows/ci.yaml").read_text()
    used = re.findall(r"uses: actions/([\w-]+)\S*@v(\d+)", text)
    assert len(used) == text.count("uses:")
    assert all(int(major) >= oldest[action] for action, major in used)


def test_every_dependency_is_pinned_within_its_range():
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (CHECKOUT / "envs/pins.txt").read_text(), re.M))
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    for requirement in map(Requirement, project["dependencies"]):
        assert pins[requirement.name] in requirement.specifier


def test_help_waits_for_no_install(run, tmp_path):
    usage = "workflow/src/attention_spectra/pipeline/console/usage.txt"
    (tmp_path / usage).parent.mkdir(parents=True)
    shutil.copy(CHECKOUT / usage, tmp_path / usage)
    assert run("--help") == ""
    assert b"./run quick" in subprocess.check_output([tmp_path / "run", "-h"])
