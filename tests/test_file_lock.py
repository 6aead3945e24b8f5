from unittest.mock import MagicMock

import portalocker

from tapgraph.file_lock import acquire_exclusive_lock


def test_the_lock_is_requested_again_after_the_windows_timeout(monkeypatch, tmp_path):
    monkeypatch.setattr(portalocker, "lock", lock := MagicMock(side_effect=[portalocker.AlreadyLocked(), None]))
    with (tmp_path / "lock").open("wb") as file:
        acquire_exclusive_lock(file)
    assert lock.call_count == 2
