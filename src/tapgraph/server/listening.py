"""Puts the service on an address. Any address but loopback needs a token."""

import os
import socket

import uvicorn

from tapgraph.addresses import is_loopback
from tapgraph.api import Graph
from tapgraph.api.stepping import How
from tapgraph.errors import InputError
from tapgraph.server.app import create_app

_SHORTEST_TOKEN = 16


def require_token(host: str, token: str) -> None:
    if not token and not is_loopback(host):
        raise InputError(
            f"anyone who can reach {host!r} could read the graph; "
            f"set TAPGRAPH_TOKEN to a secret of {_SHORTEST_TOKEN} or more characters, or leave --host out"
        )
    if token and (len(token) < _SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token)):
        raise InputError(f"TAPGRAPH_TOKEN must be {_SHORTEST_TOKEN} or more ASCII characters, with no spaces")


class Listener:
    """Holds its port from the moment that it is made, so `url` is known before `run`. Port 0 takes a free one."""

    def __init__(
        self, graph: Graph, host: str = "127.0.0.1", port: int = 0, token: str = "", how: How | None = None
    ) -> None:
        host = host.strip("[]")
        require_token(host, token)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
            raise InputError(f"cannot listen on {host}:{port} ({cause}); choose another --host or --port") from None
        # Connections inherit this. Without it, a reply's body can wait 40 ms behind its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            create_app(graph, token=token, how=how),
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than clients keep an idle connection, so none is closed as it is reused
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serves until Ctrl+C, or until another thread calls `stop`."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
