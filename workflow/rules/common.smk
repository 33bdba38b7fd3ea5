# Plans the run, checks it before any job starts, and says how it went.

import atexit
import gc
import os
import sys
from pathlib import Path

sys.path.insert(0, str(PROJECT / "workflow" / "src"))

from attention_spectra.core.errors import one_line_errors, print_notices
from attention_spectra.pipeline.cache import locks
from attention_spectra.pipeline.cache.repair import repair_cache
from attention_spectra.pipeline.console.closing import closing_lines
from attention_spectra.pipeline.console.estimate import estimate
from attention_spectra.pipeline.console.progress import Display
from attention_spectra.pipeline.execute.early_checks import check_run
from attention_spectra.pipeline.execute.lookahead import (
    Lookahead,
    has_libraries,
    temporary_folder,
)
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.run import plan_run
from attention_spectra.pipeline.plan.targets import (
    check_finding_names,
    check_targets,
    finding_names,
)

gc.freeze()  # going through all that is imported, again and again, is a tenth of an idle run
print_notices()
with one_line_errors():
    RUN = plan_run(config, PROJECT, TARGETS, CONFIG_FILES)
PLAN = RUN.plan
MACHINE = Machine(PLAN.config["device"], SUBMITS or IS_SUBMITTED, USES_CONDA)
BUILD = "cuda" if USES_CONDA and MACHINE.cuda else "cpu"
ENVIRONMENT = str(PROJECT / "envs" / f"{BUILD}.yaml")
os.environ.update(MACHINE.variables(IS_SUBMITTED) | dict(os.environ))

# The cheap jobs that are made before Snakemake starts go into the cache only in a real run.
SCRATCH = None if EXECUTES else temporary_folder()
WORKSPACE = Workspace(PLAN.cache, SCRATCH, writes_store=EXECUTES, opens_models=False)
LOOKAHEAD = Lookahead(WORKSPACE)
TO_RESTORE = []
DISPLAY = Display()
SHOWS_PROGRESS = WATCHED and is_outermost()
if SHOWS_PROGRESS:
    filter_console(DISPLAY)
    atexit.register(DISPLAY.stop)


def prepare_run():
    """Repair the cache, check the input, and decide which jobs must load a model."""
    if not IS_MAIN:
        return
    locks.join_runs(Path(".snakemake"), PLAN.outdir)
    if not (EXECUTES or DRY_RUN):
        return
    TO_RESTORE.extend(repair_cache(RUN, TARGETS, DRY_RUN))
    pending = RUN.pending(TARGETS, TO_RESTORE)
    check_run(PLAN, pending, WORKSPACE, MACHINE, DRY_RUN)
    incomplete = LOOKAHEAD.incomplete(pending)
    if not MACHINE.cluster:
        RUN.passes.merge_by_model(incomplete)
    if DRY_RUN:
        announce_estimate(
            [
                *pending,
                *(job for records in incomplete for job in passes_before(records)),
            ]
        )


def passes_before(records):
    return RUN.passes.before(records, LOOKAHEAD.missing_placements)


def announce_estimate(jobs):
    """Say what these jobs will take, or refuse them. Return the estimate, if there is one."""
    if not (jobs and has_libraries()):
        return None
    expected = estimate(PLAN, jobs, LOOKAHEAD, MACHINE, cores())
    expected.check(PLAN.outdir)
    expected.announce()
    return expected


def announce_results():
    """Print the closing lines, if the published report is this config's and was asked for."""
    if was_asked_for(RUN.summary.marker) and RUN.summary.marker.exists():
        users = [
            section.title for section in RUN.reported if section.tables.params.file
        ]
        print(
            closing_lines(PLAN.outdir, users, RUN.compared_by(TARGETS)), file=sys.stderr
        )


@atexit.register
def announce_if_idle():
    """Snakemake calls no handler when there is nothing to do."""
    if was_asked_for(RUN.summary.marker) and had_nothing_to_do():
        announce_results()


onstart:
    with one_line_errors():
        locks.claim_outdir(PLAN.outdir)
        if not MACHINE.cluster:
            locks.tie_jobs_to_this_run(PLAN.outdir)
        expected = announce_estimate(
            [planned(job) for job in wildcards_to_run("stage", "job")]
        )
    if expected and SHOWS_PROGRESS:
        DISPLAY.start(expected)


onerror:
    DISPLAY.stop()


onsuccess:
    DISPLAY.stop()
    announce_results()
