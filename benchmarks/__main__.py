"""Measure the fast paths beside their baselines. docs/reference/benchmarks.md gives the method."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.catalogue import DEFAULT, ON_REQUEST, benchmarks_named
from benchmarks.harness import BenchmarkError, Row, measure, write_rows


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"default: {' '.join(DEFAULT)}; also: {' '.join(ON_REQUEST)}")
    add("--out", type=Path, default=Path("results/benchmarks.tsv"), help="default: %(default)s")
    add("--quick", action="store_true", help="tiny sizes: checks agreement, says nothing of speed")
    add(
        "--model",
        default="HuggingFaceTB/SmolLM2-135M",
        help="a hub id or folder; or, with no network, random-llama-3.1-8b or random-tiny",
    )
    add("--device", default="cpu", help="cpu (the default), cuda, cuda:N or mps")
    add("--configfile", type=Path, help="for pipeline-overhead, instead of the default run")
    add("--keep", type=Path, metavar="OUTDIR", help="keep pipeline-overhead's results there")
    options = parser.parse_args()
    for name in set(options.names) - {*DEFAULT, *ON_REQUEST}:
        parser.error(f"no benchmark {name}: choose from {', '.join([*DEFAULT, *ON_REQUEST])}")
    if options.keep and options.keep.exists():
        parser.error(f"--keep: {options.keep} exists, and the run must be fresh: name a new folder")
    if options.configfile and not options.configfile.is_file():
        parser.error(f"--configfile: there is no file {options.configfile}")
    return options


def main() -> None:
    options = parse()
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        names = dict.fromkeys(options.names or DEFAULT)
        chosen = (one for name in names for one in benchmarks_named(name, options, Path(scratch)))
        try:
            for row in measure(chosen):
                rows.append(row)
                name, _, what, ours, theirs, ratio = row
                figures = f"ours {ours:<9.4g} theirs {theirs:<9.4g} ratio {ratio:.3g}"
                print(f"{name:25} {what:8} {figures}", flush=True)
        except BenchmarkError as error:
            sys.exit(f"error: {error}")
        finally:
            write_rows(options.out, rows)
    print(f"wrote {options.out}")


if __name__ == "__main__":
    main()
