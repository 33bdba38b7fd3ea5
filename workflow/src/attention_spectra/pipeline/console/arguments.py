"""Turns the arguments of `./run` or `attention-spectra` into Snakemake's command line.

It adds this project's Snakefile and profile, expands the target `quick`, lets `--config` take
dotted keys, and refuses the slips that Snakemake would pass over in silence.
"""

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import yaml

from attention_spectra.core.errors import InputError

CONFIG_FLAGS = ("--config", "-C")
CONFIG_FILE_FLAGS = ("--configfile", "--configfiles")
PROFILE_FLAGS = ("--profile",)
_CONFIG_KEY = re.compile(r"[a-zA-Z_][\w-]*\w(\.[\w-]+)*")  # Snakemake's, then any nested in it
_FREE_TEXT_KEYS = ("prompt.prefix", "prompt.separator")  # whose brackets open no list
# With a profile or an executor, `--cores all` would cap a cluster's jobs at the login node's cores.
_DECIDES_CORES = re.compile(r"--(cores|jobs|profile|executor)(=.*)?|-[npkFfq]*[cje](\d*|all|slurm)")


def snakemake_arguments(typed: Sequence[str], project: Path) -> list[str]:
    arguments = [part for argument in typed for part in _split_at_equals(argument)]
    arguments = ["--help" if word == "--snakemake-help" else word for word in arguments]
    arguments = _expand_quick(arguments, project)
    _check_given_once(arguments, CONFIG_FLAGS)
    _check_given_once(arguments, CONFIG_FILE_FLAGS)
    for index in _value_positions(arguments, CONFIG_FLAGS):
        arguments[index] = _nested_setting(arguments[index])
    for index in _value_positions(arguments, CONFIG_FILE_FLAGS):
        arguments[index] = _config_file(arguments[index], project)
    for index in _value_positions(arguments, PROFILE_FLAGS):
        if arguments[index - 1] in PROFILE_FLAGS and "/" in arguments[index]:
            arguments[index] = _here_or_in_project(arguments[index], project)
    # The defaults go first, where they swallow no target and the user's own replace them.
    defaults = [
        f"--snakefile={project / 'Snakefile'}",
        f"--workflow-profile={project / 'profiles' / 'default'}",
    ]
    if not any(_DECIDES_CORES.fullmatch(argument) for argument in arguments):
        defaults.append("--cores=all")
    return defaults + arguments


def _expand_quick(arguments: list[str], project: Path) -> list[str]:
    """Replace `quick` by `graph_study` and a config file, which the user's settings override."""
    targets = list(takewhile(lambda word: not word.startswith("-"), arguments))
    if "quick" not in targets:
        return arguments
    options, quick_config = arguments[len(targets) :], str(project / "config" / "quick.yaml")
    users_files = _value_positions(options, CONFIG_FILE_FLAGS)
    if users_files:
        options.insert(users_files[0], quick_config)
    else:
        options = ["--configfile", quick_config, *options]
    return ["graph_study" if target == "quick" else target for target in targets] + options


def _nested_setting(setting: str) -> str:
    """Rewrite `walk.length=400` as `walk={"length": "400"}`, since Snakemake takes no dots."""
    if "=" not in setting:
        raise InputError(
            f"--config takes all that follows it, and `{setting}` is not key=value: "
            "put targets before --config, and quote values that have spaces"
        )
    key, _, text = setting.partition("=")
    if not _CONFIG_KEY.fullmatch(key.strip()):
        raise InputError(f"--config: `{key}` is no key; write one such as `seed` or `walk.length`")
    outer, *inner = key.strip().split(".")
    if not inner:
        return setting
    value: object = text
    opens_yaml = ('"', "'") if key.strip() in _FREE_TEXT_KEYS else ('"', "'", "[", "{")
    if text.startswith(opens_yaml):
        try:
            value = yaml.load(text, Loader=yaml.BaseLoader)
        except yaml.YAMLError:
            raise InputError(
                f"config key `{key}`: cannot read {text!r}; close its brackets and quotes"
            ) from None
    for name in reversed(inner):
        value = {name: value}
    return f"{outer}={json.dumps(value, ensure_ascii=False)}"


def _config_file(typed: str, project: Path) -> str:
    file = _here_or_in_project(typed, project)
    if not Path(file).is_file():
        raise InputError(
            f"--configfile takes all that follows it, and there is no file `{file}`: check the "
            "path, and put targets before --configfile"
        )
    return file


def _here_or_in_project(typed: str, project: Path) -> str:
    """Let a path such as `config/paper.yaml` mean the project's, unless the user has one too."""
    if Path(typed).exists() or not (project / typed).exists():
        return typed
    return str(project / typed)


def _split_at_equals(argument: str) -> list[str]:
    """Split `--config=seed=1` into its flag and value, for the flags that are handled here."""
    flag, _, value = argument.partition("=")
    if value and flag in (*CONFIG_FLAGS, *CONFIG_FILE_FLAGS, *PROFILE_FLAGS):
        return [flag, value]
    return [argument]


def _value_positions(arguments: Sequence[str], flags: Sequence[str]) -> list[int]:
    """The positions of the words that follow one of these flags, up to the next flag."""
    positions, last_flag = [], None
    for index, word in enumerate(arguments):
        if word.startswith("-"):
            last_flag = word
        elif last_flag in flags:
            positions.append(index)
    return positions


def _check_given_once(arguments: Sequence[str], flags: Sequence[str]) -> None:
    if sum(argument in flags for argument in arguments) > 1:
        raise InputError(
            f"{flags[0]} is given twice, and Snakemake would drop the first: "
            f"list everything after one {flags[0]}"
        )
