"""A real Ray cluster that keeps to loopback."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "disabled"}
_HEAD = """
import sys, ray
sizes = {"num_cpus": 2, "num_gpus": 0, "object_store_memory": 80 * 2**20}
started = ray.init("local", include_dashboard=False, _temp_dir=sys.argv[1], **sizes)
print(started.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""


@contextmanager
def local_ray():
    """Yields its address. Whoever joins it needs `SETTINGS` in their environment too."""
    with TemporaryDirectory(prefix="ray") as home:  # short, for the paths of its sockets
        # Without this file Ray asks the clouds' metadata servers where it runs, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen(
            [sys.executable, "-c", _HEAD, home], env=os.environ | SETTINGS | {"HOME": home}, **pipes
        ) as head:
            try:
                address = head.stdout.readline().strip()
                assert address.startswith("127.0.0.1:"), address
                yield address
            finally:
                head.stdin.close()
                try:
                    head.wait(60)
                except subprocess.TimeoutExpired:
                    os.killpg(head.pid, signal.SIGKILL)
