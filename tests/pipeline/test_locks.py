from pathlib import Path

from attention_spectra.pipeline.cache.locks import join_runs


def test_only_a_lone_run_removes_locks_and_only_its_own(tmp_path):
    (tmp_path / "locks").mkdir()
    ours, theirs = (tmp_path / "locks" / f"{number}.output.lock" for number in (0, 1))
    ours.write_text("results/cache/probe/a\n")
    theirs.write_text("results/aligned.bam\n")
    join_runs(tmp_path, Path("results"))
    assert (ours.exists(), theirs.exists()) == (False, True)

    ours.write_text("results/cache/probe/a\n")
    join_runs(tmp_path, Path("results"))
    assert ours.exists()
