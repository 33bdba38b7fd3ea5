"""./run, against a stand-in for Python that records its calls and installs nothing."""

import os
import re
import shutil
import subprocess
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
    for name, text in {"python3": STAND_IN, "nvidia-smi": '#!/bin/sh\necho "$CARDS"\n'}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def calls(*arguments, succeeds=True, **variables):
        log = tmp_path / "calls"
        log.write_text("")
        variables |= {"CALLS": str(log), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
        done = subprocess.run([tmp_path / "run", *arguments], env=variables, check=False)
        assert (done.returncode == 0) == succeeds
        return log.read_text()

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


def test_a_failing_linter_fails_the_tests(run):
    assert "pytest -k name" in run("test", "-k", "name")
    assert "pytest" not in run("test", FAILING="--lint", succeeds=False)


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux has two builds")
@pytest.mark.parametrize("wish", [{"CARDS": "GPU 0: A100"}, {"ATTENTION_SPECTRA_TORCH": "cuda"}])
def test_cuda_comes_only_with_a_card_or_on_request_and_then_stays(run, wish):
    assert "whl/cpu torch==" in run(FAILING="whl/cpu")
    switched = run(**wish)
    assert "uninstall --yes torch" in switched
    assert "whl/cpu" not in switched
    assert "install" not in run()


def test_every_dependency_is_pinned_within_its_range():
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (CHECKOUT / "envs/pins.txt").read_text(), re.M))
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    for requirement in map(Requirement, project["dependencies"]):
        assert pins[requirement.name] in requirement.specifier
