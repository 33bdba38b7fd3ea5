# What the summary's rules need to know, and the lines that end a run.

import atexit
from itertools import combinations

from attention_spectra.plan.summary import closing_lines


def summed_up(_wildcards):
    """The sections and config of the published summary."""
    return RUN.summary.sources[-1].params


def names_in_use(_wildcards):
    """Each choice of studies has a summary of its own, and the config uses them all."""
    studies = ("graph_study", "pca_study", "extended")
    choices = [chosen for size in (1, 2, 3) for chosen in combinations(studies, size)]
    plans = [plan_run(PLAN.config, PROJECT, chosen).plan for chosen in choices]
    jobs = {f"{stage}/{name}" for plan in plans for stage, name in plan.jobs}
    return sorted(jobs) + [f"publish/{copy.name}" for copy in RUN.publications]


def announce():
    """The marker exists only while the published summary is this config's."""
    marker = RUN.summary.marker
    asked = any(str(marker) in job.output for job in workflow.dag.jobs)
    if asked and marker.exists():
        print(closing_lines(PLAN.outdir), file=sys.stderr)


def announce_if_idle():
    """Snakemake calls no handler when there is nothing to do."""
    executed = workflow.is_main_process and workflow.execution_settings is not None
    if executed and workflow.dag is not None:
        if not any(workflow.dag.needrun_jobs(exclude_finished=False)):
            announce()


atexit.register(announce_if_idle)
