import json
import os

from attention_spectra.core.entries import writing
from attention_spectra.pipeline.cache.prune import find_unused, remove

USED, OLD = "a-" + "1" * 16, "a-" + "2" * 16


def test_only_the_workflows_unused_files_go(tmp_path):
    kept = [
        f"cache/records/{USED}/job.json",
        f"cache/walks/{OLD}/not-a-job.txt",
        "cache/records/mine/job.json",
        "cache/store/model/model/job.json",
        f"cache/store/model/{'1' * 16}-1-auto/job.json",
        "cache/notes.txt",
        f"logs/records/{USED}.log",
        "logs/records/mine.log",
        "logs/publish/figures+pca.log",
        "elsewhere/job.json",
        "claims.tsv",
    ]
    record = f"cache/store/model/{'2' * 16}-1-auto/job.json"
    unused = [
        f"cache/records/{OLD}/job.json",
        f"cache/probe/.{OLD}.abandoned/.alive",
        f"logs/records/{OLD}.log",
        "logs/publish/figures+old.log",
    ]
    for name in (*kept, record, *unused):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps({"seconds": 300, "files": {}}).ljust(100_000))
    link = tmp_path / "cache" / "records" / ("link-" + "3" * 16)
    link.symlink_to(tmp_path / "elsewhere")

    with writing(tmp_path / "cache" / "probe" / USED, {}) as running:
        used = {f"records/{USED}", "publish/figures+pca"}
        found = find_unused(tmp_path, used, {(tmp_path / kept[4]).parent})
        said = remove(found.paths(with_records=False))
        files = {f"{top}/{name}" for top, _, names in os.walk(tmp_path) for name in names}

    assert files == {str(tmp_path / name) for name in (*kept, record, running / ".alive")}
    assert link.is_symlink()
    assert "0.4 MB, made in 5 min (cache entries: 2, logs: 2)" in said
    assert found.records == [(tmp_path / record).parent]
    assert find_unused(tmp_path, used, None).records == []
