import errno

import pytest

from attention_spectra.core.errors import one_line_errors


def test_a_full_disk_ends_in_one_line():
    with (
        pytest.raises(SystemExit, match="error: the disk is full while writing a"),
        one_line_errors(),
    ):
        raise OSError(errno.ENOSPC, "No space left on device", "a.npz")


def test_ctrl_c_ends_in_one_line(capsys):
    with pytest.raises(SystemExit) as ended, one_line_errors():
        raise KeyboardInterrupt
    assert ended.value.code == 130
    assert capsys.readouterr().err == "interrupted: run the same command again to go on\n"


def test_other_errors_keep_their_traceback():
    with pytest.raises(PermissionError), one_line_errors():
        raise PermissionError(errno.EACCES, "Permission denied")
