# All that this workflow needs of Snakemake beyond its documented interface.
# pyproject.toml bounds Snakemake's version for the sake of this file.

import os
import shlex
import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

from snakemake.cli import parse_args
from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod


def command_line():
    """Snakemake names its targets and executor only after reading a workflow, or not at all."""
    with redirect_stderr(StringIO()):  # it would announce the profiles a second time
        return parse_args(sys.argv[1:] if "snakemake" in sys.argv[0] else [])[1]


ARGUMENTS = command_line()
DRY_RUN = ARGUMENTS.dryrun or ARGUMENTS.executor == "dryrun"
TARGETS = ARGUMENTS.targets
CONFIG_FILES = workflow.config_settings.configfiles
PROJECT = Path(str(workflow.current_basedir)).parents[1]
# A cluster's jobs read the workflow again. The main process has checked and downloaded for them.
IS_MAIN, IS_SUBMITTED = workflow.is_main_process, workflow.remote_exec
# With one of these options, Snakemake reads the workflow but runs none of its jobs.
WITHOUT_JOBS = """archive cleanup_metadata cleanup_shadow conda_cleanup_envs conda_create_envs_only
containerize d3dag dag delete_all_output delete_temp_output detailed_summary export_cwl filegraph
generate_unit_tests lint list_changes list_conda_envs list_input_changes list_params_changes
list_rules list_target_rules list_untracked print_compilation rulegraph summary touch unlock"""
EXECUTES = not (
    DRY_RUN
    or any(getattr(ARGUMENTS, option) for option in WITHOUT_JOBS.split())
    or (ARGUMENTS.report and not ARGUMENTS.report_after_run)
)
SUBMITS = ARGUMENTS.executor not in (None, "local", "dryrun", "touch")
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# Someone at a terminal waits for local jobs, and has not asked for Snakemake's own account of them.
WATCHED = (
    IS_MAIN
    and os.isatty(2)
    and os.environ.get("TERM") != "dumb"
    and not (DRY_RUN or SUBMITS or USES_CONDA)
    and not (ARGUMENTS.verbose or ARGUMENTS.logger or ARGUMENTS.debug)
    and not (ARGUMENTS.printshellcmds or ARGUMENTS.debug_dag or ARGUMENTS.no_hooks)
    and {*map(str, ARGUMENTS.quiet or ())} <= {"reason", "host"}
)

# Snakemake hands its Python's path to the shell unquoted (snakemake#2645).
if shlex.quote(sys.executable) != sys.executable:
    folder, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([folder, *os.get_exec_path()]))


def cores():
    return workflow.resource_settings.cores


def force(path):
    """From an input function: make this output again, although it exists."""
    workflow.dag.forcefiles.add(str(path))


def filter_console(log_filter):
    """Filter Snakemake's console. A logger plugin would be a second package, without the plan."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.filters.insert(0, log_filter)


def wildcards_to_run(*names):
    """The wildcards of each job that will run and that has all these `names` among them."""
    jobs = workflow.dag.needrun_jobs()
    return [job.wildcards for job in jobs if set(names) <= set(job.wildcards.keys())]


def rule_names():
    return [each.name for each in workflow.rules]


def is_outermost():
    """False if another workflow has imported this one, and so has targets of its own."""
    return Path(workflow.main_snakefile).resolve().parent in (
        PROJECT.resolve(),
        PROJECT.resolve() / "workflow",
    )


def has_gres(rulename):
    return "gres" in workflow.get_rule(rulename).resources


def was_asked_for(path):
    """At exit: whether this process was to make the file, if it was not there already."""
    executed = IS_MAIN and workflow.execution_settings is not None
    jobs = workflow.dag.jobs if executed and workflow.dag is not None else []
    return any(str(path) in job.output for job in jobs)


def had_nothing_to_do():
    return not any(workflow.dag.needrun_jobs(exclude_finished=False))
