"""Shows one progress bar on a terminal, weighted by the jobs' costs, in place of Snakemake's lines.

`Display` is a filter on Snakemake's console handler, so Snakemake's own log file keeps every line.
"""

import logging
import os
import re
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

from attention_spectra.pipeline.console.cost import Cost
from attention_spectra.pipeline.console.estimate import Estimate, duration
from attention_spectra.pipeline.plan.jobs import AnyJob

INTERRUPTED = "Terminating processes"
WORTH_SHOWING = ("Nothing to be done", INTERRUPTED, "Will exit after")
LISTING_RULES = ("prune", "prune_records")  # their messages are their results
# What Snakemake adds to a failed job's own error.
ECHOES = re.compile("CalledProcessError|because a job execution failed|At least one job did not")
SIGNAL = re.compile(r"died with <Signals\.(\w+)|exit status (137)\b")
TICK_SECONDS = 1
RELAY_TIMEOUT_SECONDS = 2


@dataclass(frozen=True)
class _RunningJob:
    label: str
    cost: Cost
    records_before: int  # in its store, when it started


class Progress:
    """How much of the estimated work is done. A model's job counts record by record."""

    def __init__(self, costs: Mapping[AnyJob, Cost]) -> None:
        self._costs = {(job.rule, job.name): cost for job, cost in costs.items()}
        self._total = sum(map(_core_seconds, costs.values()))
        self._finished = 0.0
        self._running: dict[int, _RunningJob] = {}  # by Snakemake's number for the job

    def start(self, number: int, rule: str, wildcards: Mapping[str, str]) -> None:
        name = wildcards.get("job", "")
        cost = self._costs.get((wildcards.get("stage", ""), name), Cost(seconds=0))
        label = f"{rule.partition('+')[0]} {name.rpartition('-')[0]}".strip()
        self._running[number] = _RunningJob(label, cost, _stored_entries(cost))

    def end(self, number: int) -> None:
        if job := self._running.pop(number, None):
            self._finished += _core_seconds(job.cost)

    @property
    def share(self) -> float:
        done = self._finished
        for job in list(self._running.values()):  # a copy, since another thread changes it
            new_records = _stored_entries(job.cost) - job.records_before
            done += _core_seconds(job.cost) * min(new_records / max(job.cost.records, 1), 1)
        return min(done / self._total, 1)

    @property
    def labels(self) -> str:
        return ", ".join(job.label for job in list(self._running.values()))


def _core_seconds(cost: Cost) -> float:
    return cost.seconds * cost.threads


def _stored_entries(cost: Cost) -> int:
    return len(list(cost.store.glob("[!.]*"))) if cost.store else 0


class Bar:
    """The bar. Until it is closed, all that this process and its jobs print goes above it."""

    def __init__(self, progress: Progress, expected_seconds: float) -> None:
        from tqdm import tqdm

        self._progress, self._expected_seconds = progress, expected_seconds
        self._started, self._closed = time.monotonic(), Event()
        self._terminal = os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace")
        self._bar = tqdm(
            total=1,
            file=self._terminal,
            leave=False,
            dynamic_ncols=True,
            bar_format="{percentage:3.0f}%|{bar:16}| {elapsed}{desc}",
        )
        os.environ["TQDM_DELAY"] = "inf"  # so that the jobs draw no bars of their own
        self._redirected = [stream for stream in (1, 2) if os.isatty(stream)]
        read_end, write_end = os.pipe()
        for stream in self._redirected:
            os.dup2(write_end, stream)
        os.close(write_end)
        self._relay = Thread(target=self._print_above, args=[read_end], daemon=True)
        self._clock = Thread(target=self._tick, daemon=True)
        self._relay.start()
        self._clock.start()

    def _print_above(self, pipe: int) -> None:
        with os.fdopen(pipe, encoding=sys.stderr.encoding, errors="replace") as lines:
            for line in lines:
                self._bar.write(line.rstrip("\n"), file=self._terminal)

    def _tick(self) -> None:
        while not self._closed.wait(TICK_SECONDS):
            share, elapsed = self._progress.share, time.monotonic() - self._started
            # The estimate sets the pace at first, and the time taken so far later on.
            total_seconds = (elapsed + 0.1 * self._expected_seconds) / (share + 0.1)
            left = duration(total_seconds * (1 - share))
            self._bar.n = share
            self._bar.set_description_str(f", about {left} left: {self._progress.labels}")

    def close(self) -> None:
        self._closed.set()
        self._clock.join()
        for stream in self._redirected:
            os.dup2(self._terminal.fileno(), stream)
        self._relay.join(RELAY_TIMEOUT_SECONDS)  # an interrupted run's jobs may still hold the pipe
        self._bar.close()


class Display(logging.Filter):
    """Follows the jobs in Snakemake's log, and lets through only the lines that a user needs."""

    def __init__(self) -> None:
        super().__init__()
        self._executing = False  # other commands, such as --unlock, keep their lines
        self._interrupted = False  # the jobs that an interruption ends have not failed
        self._progress = Progress({})
        self._failed: set[int] = set()
        self._bar: Bar | None = None

    def start(self, estimate: Estimate) -> None:
        self._progress = Progress(estimate.costs)
        self._bar = Bar(self._progress, estimate.seconds)

    def stop(self) -> None:
        if self._bar:
            self._bar.close()
        self._bar = None

    def filter(self, record: logging.LogRecord) -> bool:
        fields: dict[str, Any] = vars(record)
        match fields.get("event"):
            case "workflow_started":
                self._executing = True
            case "job_info":
                self._progress.start(fields["jobid"], fields["rule_name"], fields["wildcards"])
                if fields["rule_name"] in LISTING_RULES:
                    print(fields["rule_msg"], file=sys.stderr)
            case "job_finished":
                self._progress.end(fields["job_id"])
            case "job_error":
                self._report_failure(fields)
                return False
        return self._is_worth_showing(str(record.msg), record.levelno)

    def _report_failure(self, fields: Mapping[str, Any]) -> None:
        # Snakemake tells of each failure again at the end.
        if self._interrupted or fields["jobid"] in self._failed:
            return
        self._failed.add(fields["jobid"])
        self._progress.end(fields["jobid"])
        log = ", ".join(fields["log"])
        print(f"The job `{fields['rule_name']}` failed. Its log: {log}", file=sys.stderr)

    def _is_worth_showing(self, text: str, level: int) -> bool:
        if not self._executing:
            return not text.startswith("Assuming unrestricted shared filesystem")
        if text.startswith(INTERRUPTED):
            self._interrupted = True
        if level < logging.WARNING:
            return text.startswith(WORTH_SHOWING)
        killed = SIGNAL.search(text)
        if killed and not self._interrupted:
            signal = killed[1] or "SIGKILL"
            hint = ", as when memory runs out" if signal == "SIGKILL" else ""
            print(f"error: a job was ended by {signal}{hint}", file=sys.stderr)
        return not ECHOES.search(text)
