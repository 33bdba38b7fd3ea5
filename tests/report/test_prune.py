import os
import subprocess

from attention_spectra.report.prune import prune

USED, OLD = "a-" + "1" * 16, "a-" + "2" * 16


def test_only_the_workflows_unused_files_go(tmp_path):
    ended = subprocess.Popen(["true"])
    ended.wait()
    kept = [
        f"cache/probe/{USED}/job.json",
        f"cache/probe/.{USED}.{os.getpid()}/running.npz",
        f"cache/walks/{OLD}/not-a-job.txt",
        "cache/probe/mine/job.json",
        "cache/notes.txt",
        f"logs/probe/{USED}.log",
        "logs/probe/mine.log",
        "logs/publish/figures+pca.log",
        "elsewhere/job.json",
        "claims.tsv",
    ]
    unused = [
        f"cache/probe/{OLD}/job.json",
        f"cache/probe/.{USED}.{ended.pid}/abandoned.npz",
        f"logs/probe/{OLD}.log",
        "logs/publish/figures+old.log",
    ]
    for name in kept + unused:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(bytes(100_000))
    link = tmp_path / "cache" / "probe" / ("link-" + "3" * 16)
    link.symlink_to(tmp_path / "elsewhere")

    said = prune(tmp_path, {f"probe/{USED}", "publish/figures+pca"})

    files = {f"{top}/{name}" for top, _, names in os.walk(tmp_path) for name in names}
    assert files == {str(tmp_path / name) for name in kept}
    assert link.is_symlink()
    assert "0.4 MB" in said and "cache entries: 2, logs: 2" in said
