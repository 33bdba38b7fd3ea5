from attention_spectra.pipeline.cache.publications import publish


def test_withdrawn_files_get_a_notice_and_the_runs_own_inputs_stay(tmp_path, caplog):
    entry, markers = tmp_path / "cache" / "walks" / "job", tmp_path / ".published"
    entry.mkdir(parents=True)
    markers.mkdir()
    for name in ("clean.txt", "noisy.txt", "report.html"):
        (entry / name).write_text("first")
    publish(markers / "walks@1", "walks", ["clean.txt", "noisy.txt"], [entry], None)
    assert not caplog.text

    read_by_the_run = tmp_path / "walks" / "clean.txt"
    (entry / "clean.txt").write_text("second")
    publish(
        markers / "walks@2", "walks", ["clean.txt", "noisy.txt"], [entry], None, [read_by_the_run]
    )
    assert "clean.txt is an input of this run" in caplog.text and "withdrew" not in caplog.text

    publish(markers / "report@1", "", ["report.html"], [entry], ["other@1"], [read_by_the_run])
    assert list((tmp_path / "walks").iterdir()) == [read_by_the_run]
    assert read_by_the_run.read_text() == "first"
    assert f"withdrew 1 of the files in {tmp_path / 'walks'}" in caplog.text
