"""Snakemake's command line, made from the user's."""

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import yaml

from attention_spectra.core.errors import InputError

CONFIG = ("--config", "-C")
CONFIG_FILES = ("--configfile", "--configfiles")
PROFILE = ("--profile",)
_KEY = re.compile(r"[a-zA-Z_][\w-]*\w(\.[\w-]+)*")  # Snakemake's, then those nested in it
_FREE_TEXT = ("prompt.prefix", "prompt.separator")  # where brackets open no list
# With a profile or an executor, `--cores all` would cap a cluster's jobs at the login node's cores.
_DECIDES_CORES = re.compile(r"--(cores|jobs|profile|executor)(=.*)?|-[npkFfq]*[cje](\d*|all|slurm)")


def snakemake_arguments(given: Sequence[str], project: Path) -> list[str]:
    """Ours go first, where they swallow no target and the user's own replace them."""
    arguments = [part for argument in given for part in _split(argument)]
    arguments = ["--help" if word == "--snakemake-help" else word for word in arguments]
    arguments = _with_quick(arguments, project)
    _check_given_once(arguments, CONFIG)
    _check_given_once(arguments, CONFIG_FILES)
    for index in _values(arguments, CONFIG):
        if "=" not in arguments[index]:
            raise InputError(
                f"--config takes all that follows it, and `{arguments[index]}` is not key=value: "
                "put targets before --config, and quote values that have spaces"
            )
        arguments[index] = _nested(arguments[index])
    for index in _values(arguments, CONFIG_FILES):
        arguments[index] = _own_or_shipped(arguments[index], project)
        if not Path(arguments[index]).is_file():
            raise InputError(
                f"--configfile takes all that follows it, and there is no file "
                f"`{arguments[index]}`: check the path, and put targets before --configfile"
            )
    for index in _values(arguments, PROFILE):
        if arguments[index - 1] in PROFILE and "/" in arguments[index]:
            arguments[index] = _own_or_shipped(arguments[index], project)
    ours = [
        f"--snakefile={project / 'Snakefile'}",
        f"--workflow-profile={project / 'profiles' / 'default'}",
    ]
    if not any(_DECIDES_CORES.fullmatch(argument) for argument in arguments):
        ours.append("--cores=all")
    return ours + arguments


def _with_quick(arguments: list[str], project: Path) -> list[str]:
    """`quick` is a target and a config file, over which the user's own settings are merged."""
    targets = list(takewhile(lambda word: not word.startswith("-"), arguments))
    if "quick" not in targets:
        return arguments
    rest, file = arguments[len(targets) :], str(project / "config" / "quick.yaml")
    if files := _values(rest, CONFIG_FILES):
        rest.insert(files[0], file)
    else:
        rest = [CONFIG_FILES[0], file, *rest]
    return [*("graph_study" if target == "quick" else target for target in targets), *rest]


def _nested(setting: str) -> str:
    """`walk.length=400` as `walk={"length": "400"}`: Snakemake takes no dots, but merges these."""
    key, _, text = setting.partition("=")
    if not _KEY.fullmatch(key.strip()):
        raise InputError(f"--config: `{key}` is no key; write one such as `seed` or `walk.length`")
    outer, *inner = key.strip().split(".")
    if not inner:
        return setting
    value: object = text
    if text.startswith(tuple("\"'" if key.strip() in _FREE_TEXT else "\"'[{")):
        try:
            value = yaml.load(text, Loader=yaml.BaseLoader)
        except yaml.YAMLError:
            raise InputError(
                f"config key `{key}`: cannot read {text!r}; close its brackets and quotes"
            ) from None
    for name in reversed(inner):
        value = {name: value}
    return f"{outer}={json.dumps(value, ensure_ascii=False)}"


def _split(argument: str) -> list[str]:
    flag, _, value = argument.partition("=")
    return [flag, value] if value and flag in (*CONFIG, *CONFIG_FILES, *PROFILE) else [argument]


def _values(arguments: Sequence[str], flags: Sequence[str]) -> list[int]:
    """The positions of what follows these flags, up to the next flag."""
    return [
        index
        for start, flag in enumerate(arguments)
        if flag in flags
        for index in takewhile(
            lambda index: not arguments[index].startswith("-"), range(start + 1, len(arguments))
        )
    ]


def _check_given_once(arguments: Sequence[str], flags: Sequence[str]) -> None:
    if sum(argument in flags for argument in arguments) > 1:
        raise InputError(
            f"{flags[0]} is given twice, and Snakemake would drop the first: "
            f"list everything after one {flags[0]}"
        )


def _own_or_shipped(typed: str, project: Path) -> str:
    return typed if Path(typed).exists() or not (project / typed).exists() else str(project / typed)
