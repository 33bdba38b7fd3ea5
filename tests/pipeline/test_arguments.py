import re
import sys

import pytest
import yaml
from snakemake.cli import get_argument_parser, parse_config

from attention_spectra import cli
from attention_spectra.cli import project_folder
from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.console.arguments import snakemake_arguments
from attention_spectra.pipeline.plan.config import resolve_config
from attention_spectra.pipeline.plan.run import plan_run

PROJECT = project_folder()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parsed(line):
    return get_argument_parser().parse_args(snakemake_arguments(line.split(), PROJECT))


def test_targets_and_config_arrive():
    arguments = parsed("all extended --config aa=1 bb=2 -n")
    assert (arguments.targets, arguments.config) == (["all", "extended"], ["aa=1", "bb=2"])
    assert arguments.cores >= 1
    assert parsed("--config=aa=1 -- all").targets == ["all"]


@pytest.mark.parametrize("line", ["--cores 77", "-c77", "-nc 77", "--cores=77", "--core 77"])
def test_the_users_cores_win(line):
    assert parsed(line).cores == 77


@pytest.mark.parametrize("line", ["-j 3", "-j3", "--profile profiles/slurm", "--executor slurm"])
def test_jobs_profiles_and_executors_are_not_capped_at_this_machines_cores(line):
    assert parsed(line).cores is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--config seed=1 graph_study", "`graph_study` is not key=value"),
        ("--config walk..length=4", "`walk..length` is no key"),
        ("--config 1st=4", "`1st` is no key"),
        ("--config walk.words=[a,b", "close its brackets"),
        ("--config seed=1 -n -C outdir=x", "given twice"),
        ("--config=seed=1 --config=outdir=x", "given twice"),
        ("--configfile config/smoke.yaml graph_study", "no file `graph_study`"),
        ("--configfile config/smoke.yaml --configfile config/paper.yaml", "given twice"),
    ],
)
def test_traps_are_named(line, message):
    with pytest.raises(InputError, match=message):
        parsed(line)


def test_a_shipped_file_stands_in_unless_the_user_has_one(tmp_path):
    line = "--configfile config/smoke.yaml --profile profiles/slurm"
    assert str(parsed(line).configfile[0]) == str(PROJECT / "config" / "smoke.yaml")
    assert parsed(line).profile == [str(PROJECT / "profiles" / "slurm")]
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "smoke.yaml").touch()
    assert str(parsed(line).configfile[0]) == "config/smoke.yaml"


def configured(*settings):
    arguments = get_argument_parser().parse_args(snakemake_arguments(["-C", *settings], PROJECT))
    return resolve_config(parse_config(arguments.config), PROJECT)


def test_dotted_keys_give_what_braces_give():
    dotted = ["walk.length=400", "walk={noise: 0.5}", "walk.placements=4", "pca.linear.lam=1e-2"]
    braces = ["walk={length: 400, noise: 0.5, placements: 4}", "pca={linear: {lam: 0.01}}"]
    assert configured(*dotted) == configured(*braces) != configured("seed=0")
    assert configured("pca.limits.lengths=[10, 20, 40]")["pca"]["limits"]["lengths"] == [10, 20, 40]


@pytest.mark.parametrize("text", ["no", "007", "a: b #c", "x=y", 'it\'s "é😀"', "C:\\new"])
def test_a_dotted_keys_text_stays_text(text):
    assert configured(f"probe.tokenizer={text}")["probe"]["tokenizer"] == text


@pytest.mark.parametrize("text", ["[INST] Go on [/INST]", "[SEP]", "{walk}", "1", "true", ", "])
def test_a_prompts_text_stays_text(text):
    prompt = configured(f"prompt.prefix={text}", f"prompt.separator={text}")["prompt"]
    assert prompt["prefix"] == prompt["separator"] == text


def test_quick_is_one_study_under_the_users_own_settings():
    quick, smoke = (PROJECT / "config" / f"{name}.yaml" for name in ("quick", "smoke"))
    arguments = parsed("quick --config seed=1 outdir=quick")
    assert (arguments.targets, arguments.configfile) == (["graph_study"], [quick])
    assert parsed("quick -n --configfile config/smoke.yaml").configfile == [quick, smoke]
    assert not parsed("--directory quick").configfile

    run = plan_run(yaml.safe_load(quick.read_text()), PROJECT, arguments.targets)
    assert [section.tables.rule for section in run.reported] == ["probe_metrics"]
    assert run.plan.config["walk"]["placements"] >= 4


def answer_to(flag, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["/bin/attention-spectra", "all", flag])
    monkeypatch.setattr(cli.os, "execv", lambda _, command: print(*command))
    cli.main()
    return capsys.readouterr().out


def test_help_is_one_screen_of_what_exists(monkeypatch, capsys):
    text = answer_to("--help", monkeypatch, capsys)
    assert len(text.splitlines()) < 24
    assert max(map(len, cli.usage().replace("attention-spectra", "./run").splitlines())) < 80
    assert "attention-spectra quick" in text
    assert configured(*re.findall(r"[a-z_.]+=\S+", text))["synthetic"] is False
    assert answer_to("--snakemake-help", monkeypatch, capsys).endswith(" all --help\n")


def test_the_version_is_ours(monkeypatch, capsys):
    assert re.fullmatch(r"attention-spectra [\d.]+\n", answer_to("--version", monkeypatch, capsys))
