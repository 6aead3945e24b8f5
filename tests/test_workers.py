import sys
from unittest.mock import MagicMock

from tapgraph import workers
from tapgraph.workers import ordered_map


def test_work_that_is_dropped_after_ray_was_left_does_not_start_another_ray(monkeypatch):
    """Ray's `cancel` starts a cluster when it is not connected to one, so this Ray is a mock."""
    ray = MagicMock(**{"cluster_resources.return_value": {"CPU": 1}})
    ray.exceptions.RayTaskError = ray.exceptions.RayError = RuntimeError
    monkeypatch.setitem(sys.modules, "ray", ray)
    for is_connected in (False, True):
        ray.is_initialized.return_value = True
        results = ordered_map(abs, range(9), None, ray="auto")
        next(results)
        ray.is_initialized.return_value = is_connected
        results.close()
        assert ray.cancel.called == is_connected


def test_on_windows_a_worker_waits_on_its_parents_process_handle(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "_winapi", winapi := MagicMock())
        patch.setattr(sys, "platform", "win32")
        workers._wait_for_parent_exit(1234)
    winapi.OpenProcess.assert_called_once_with(winapi.SYNCHRONIZE, False, 1234)
    winapi.WaitForSingleObject.assert_called_once_with(winapi.OpenProcess.return_value, winapi.INFINITE)
