import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest
import yaml
from study import HUB_ID, TINY, jobs_in, manuals_finding

pytestmark = pytest.mark.workflow

IMPORTING = """
module spectra:
    snakefile: {snakefile!r}
    config: config["spectra"]

use rule * from spectra as {prefix}*

rule count:
    input: "results/claims.tsv"
    output: "count.txt"
    shell: "wc -l < {{input}} > {{output}}"
"""


def call(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.mark.parametrize("prefix", ["", "spectra_"])
def test_another_workflow_imports_the_rules(study, prefix):
    snakefile = IMPORTING.format(snakefile=str(study.project / "Snakefile"), prefix=prefix)
    (study.folder / "Snakefile").write_text(snakefile)
    (study.folder / "study.yaml").write_text(yaml.safe_dump({"spectra": TINY}))
    study.program = (sys.executable, "-m", "snakemake", "--cores=2", "--rerun-triggers=input")
    for removed in ("claims", "page"):
        shutil.rmtree(study.results / "cache" / removed)
    shutil.rmtree(study.results / ".published")
    ran = jobs_in(study.run(f"{prefix}all", "count"))
    assert ran[f"{prefix}claims"] == 1
    assert f"{prefix}probe" not in ran
    rows = (study.results / "claims.tsv").read_text().count("\n")
    assert int((study.folder / "count.txt").read_text()) == rows


def wheel_of(project):
    call(sys.executable, "-m", "build", project)  # by way of the source distribution
    (wheel,) = project.glob("dist/*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert sum(name.endswith("/pipeline/plan/keys.py") for name in names) == 1
    for name in ("Snakefile", "envs/cpu.yaml", "profiles/slurm/config.yaml"):
        assert f"attention_spectra/project/{name}" in names
    return wheel


def git_url_of(project):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], [*identity, "commit", "--message=Test"]):
        call("git", *command, "--quiet" if command[0] != "add" else "--all", cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.optional
@pytest.mark.parametrize("package", [wheel_of, git_url_of])
def test_an_installed_copy_runs_in_an_empty_folder(fresh, package):
    home = fresh.root / "environment"
    venv.create(home, with_pip=True)
    checkout = fresh.project.rename(fresh.root / "checkout")
    call(home / "bin" / "pip", "install", "--quiet", "--no-deps", package(checkout))
    shutil.rmtree(checkout)
    # The dependencies are borrowed, since PyTorch alone takes a minute to unpack.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (fresh.folder / "study.yaml").unlink()
    fresh.program = (home / "bin" / "attention-spectra",)
    settings = [f"models={HUB_ID}", "graphs=ring-6", "walk={length: 96}", "findings=mine.py"]
    (fresh.folder / "mine.py").write_text(manuals_finding())
    output = fresh.run("--config", *settings, configfile="config/smoke.yaml")
    assert str(packages) in output
    assert (fresh.results / "report.html").is_file()
    assert (fresh.results / "figures" / "findings" / "mine" / "mine.pdf").is_file()
    assert (fresh.results / "figures" / "pca" / "landscape.pdf").is_file()


@pytest.mark.optional
def test_conda_supplies_everything_to_a_host_that_has_only_snakemake(fresh):
    host = fresh.root / "host"
    venv.create(host, with_pip=True)
    pins = fresh.project / "envs" / "pins.txt"
    call(host / "bin" / "pip", "install", "--quiet", "--constraint", pins, "snakemake")
    assert not list(host.glob("lib/*/site-packages/numpy"))
    project = fresh.project.rename(fresh.root / "project")
    fresh.program = (host / "bin" / "snakemake", f"--snakefile={project / 'Snakefile'}")
    fresh.environment = {"PATH": f"{host / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    fresh.run("--cores=2", "--sdm=conda")
    assert (fresh.results / "report.html").is_file()
