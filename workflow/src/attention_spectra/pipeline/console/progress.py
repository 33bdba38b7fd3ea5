"""On a terminal: one bar, weighted by the jobs' costs, in place of Snakemake's lines.

It is a filter on Snakemake's console handler, so Snakemake's own log file keeps every line.
"""

import logging
import os
import re
import sys
import time
from collections.abc import Mapping
from threading import Event, Thread
from typing import Any

from attention_spectra.pipeline.console.costs import Cost
from attention_spectra.pipeline.console.estimate import Estimate, duration
from attention_spectra.pipeline.plan.jobs import Job

INTERRUPTED = "Terminating processes"
WORTH_SHOWING = ("Nothing to be done", INTERRUPTED, "Will exit after")
LISTING_RULES = ("prune", "prune_records")  # their messages are their results
# What Snakemake adds to a failed job's own error.
ECHOES = re.compile("CalledProcessError|because a job execution failed|At least one job did not")
SIGNAL = re.compile(r"died with <Signals\.(\w+)|exit status (137)\b")
TICK_SECONDS, PATIENCE_SECONDS = 1, 2


def _entries(cost: Cost) -> int:
    return len(list(cost.store.glob("[!.]*"))) if cost.store else 0


class Work:
    """How much of an estimate is done. A model's job counts record by record."""

    def __init__(self, costs: Mapping[Job, Cost]) -> None:
        self._costs = {(job.stage, job.name): cost for job, cost in costs.items()}
        self._total = sum(cost.seconds * cost.threads for cost in costs.values())
        self._finished = 0.0
        self._running: dict[int, tuple[str, Cost, int]] = {}

    def start(self, number: int, rule: str, wildcards: Mapping[str, str]) -> None:
        name = wildcards.get("job", "")
        cost = self._costs.get((wildcards.get("stage", ""), name), Cost(seconds=0))
        label = f"{rule.partition('+')[0]} {name.rpartition('-')[0]}".strip()
        self._running[number] = label, cost, _entries(cost)

    def end(self, number: int) -> None:
        if running := self._running.pop(number, None):
            self._finished += running[1].seconds * running[1].threads

    @property
    def share(self) -> float:
        done = self._finished
        for _, cost, before in list(self._running.values()):
            read = min((_entries(cost) - before) / max(cost.records, 1), 1)
            done += cost.seconds * cost.threads * read
        return min(done / self._total, 1)

    @property
    def labels(self) -> str:
        return ", ".join(label for label, *_ in list(self._running.values()))


class Bar:
    """Until it is closed, all that this process and its jobs write appears above it."""

    def __init__(self, work: Work, seconds: float) -> None:
        from tqdm import tqdm

        self._work, self._expected, self._closed = work, seconds, Event()
        self._started = time.monotonic()
        self._terminal = os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace")
        self._bar = tqdm(
            total=1,
            file=self._terminal,
            leave=False,
            dynamic_ncols=True,
            bar_format="{percentage:3.0f}%|{bar:16}| {elapsed}{desc}",
        )
        os.environ["TQDM_DELAY"] = "inf"  # so the jobs draw no bars of their own
        self._redirected = [stream for stream in (1, 2) if os.isatty(stream)]
        source, sink = os.pipe()
        for stream in self._redirected:
            os.dup2(sink, stream)
        os.close(sink)
        self._relay = Thread(target=self._pass_on, args=[source], daemon=True)
        self._clock = Thread(target=self._tick, daemon=True)
        self._relay.start()
        self._clock.start()

    def _pass_on(self, source: int) -> None:
        with os.fdopen(source, encoding=sys.stderr.encoding, errors="replace") as lines:
            for line in lines:
                self._bar.write(line.rstrip("\n"), file=self._terminal)

    def _tick(self) -> None:
        while not self._closed.wait(TICK_SECONDS):
            share, elapsed = self._work.share, time.monotonic() - self._started
            # The estimate sets the pace at first, and the time taken so far later on.
            whole = (elapsed + 0.1 * self._expected) / (share + 0.1)
            self._bar.n, left = share, duration(whole * (1 - share))
            self._bar.set_description_str(f", about {left} left: {self._work.labels}")

    def close(self) -> None:
        self._closed.set()
        self._clock.join()
        for stream in self._redirected:
            os.dup2(self._terminal.fileno(), stream)
        self._relay.join(PATIENCE_SECONDS)  # an interrupted run's jobs may still hold the pipe
        self._bar.close()


class Display(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._executing = False  # other commands, such as --unlock, keep their lines
        self._interrupted = False  # the jobs that it ends have not failed
        self._work, self._failed = Work({}), set[int]()
        self._bar: Bar | None = None

    def start(self, estimate: Estimate) -> None:
        self._work = Work(estimate.costs)
        self._bar = Bar(self._work, estimate.seconds)

    def stop(self) -> None:
        if self._bar:
            self._bar.close()
        self._bar = None

    def filter(self, record: logging.LogRecord) -> bool:
        told: dict[str, Any] = vars(record)
        text = str(record.msg)
        match told.get("event"):
            case "workflow_started":
                self._executing = True
            case "job_info":
                self._work.start(told["jobid"], told["rule_name"], told["wildcards"])
                if told["rule_name"] in LISTING_RULES:
                    print(told["rule_msg"], file=sys.stderr)
            case "job_finished":
                self._work.end(told["job_id"])
            case "job_error":
                # Snakemake tells of each failure again at the end.
                if not (self._interrupted or told["jobid"] in self._failed):
                    self._failed.add(told["jobid"])
                    self._work.end(told["jobid"])
                    log = ", ".join(told["log"])
                    print(f"The job `{told['rule_name']}` failed. Its log: {log}", file=sys.stderr)
                return False
        if not self._executing:
            return not text.startswith("Assuming unrestricted shared filesystem")
        self._interrupted |= text.startswith(INTERRUPTED)
        if record.levelno < logging.WARNING:
            return text.startswith(WORTH_SHOWING)
        if not self._interrupted and (killed := SIGNAL.search(text)):
            hint = ", as when memory runs out" if killed[1] in ("SIGKILL", None) else ""
            print(f"error: a job was ended by {killed[1] or 'SIGKILL'}{hint}", file=sys.stderr)
        return not ECHOES.search(text)
