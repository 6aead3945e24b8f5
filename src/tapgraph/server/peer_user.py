"""Tells whether a loopback connection comes from another user of this machine, where the system says so."""

import os
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

Address = tuple[str, int]

_ROOT_UID = 0
_MAX_CACHED_CONNECTIONS = 1024
_UID_COLUMN = 7


class PeerUserCheck:
    """Looks each connection up once in Linux's tables of sockets."""

    def __init__(self) -> None:
        # By the id of the address object, which uvicorn keeps for one connection. Its value would recur with a port.
        self._results: dict[int, tuple[Address, bool]] = {}

    def is_other_user(self, client: Address | None, server: Address | None) -> bool:
        """False for this user, for root, and for a connection whose owner is not known."""
        if sys.platform != "linux" or not client or not server:
            return False
        if id(client) not in self._results:
            if len(self._results) >= _MAX_CACHED_CONNECTIONS:
                self._results.clear()
            self._results[id(client)] = client, _find_owner(client, server) not in (None, _ROOT_UID, os.geteuid())
        return self._results[id(client)][1]


def _find_owner(client: Address, server: Address) -> int | None:
    """Returns the uid of the socket that is bound to `client` and connected to `server`."""
    with suppress(OSError, ValueError):
        is_ipv4 = ip_address(client[0]).version == 4
        # An IPv6 socket, as Java opens by default, reaches an IPv4 address by mapping it.
        for table, prefix in (("tcp", ""), ("tcp6", "::ffff:")) if is_ipv4 else (("tcp6", ""),):
            ends = (
                f" {_format_address(prefix + client[0], client[1])} {_format_address(prefix + server[0], server[1])} "
            )
            with Path("/proc/net", table).open() as rows:
                if row := next((row for row in rows if ends in row), None):
                    return int(row.split()[_UID_COLUMN])
    return None


def _format_address(host: str, port: int) -> str:
    packed = ip_address(host).packed
    words = (int.from_bytes(packed[start : start + 4], sys.byteorder) for start in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"
