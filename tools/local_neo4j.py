"""A real Neo4j Community server on loopback, fetched with Maven. The tests use it, and so does `make neo4j`.

Neo4j is GPL-3, so it runs as a separate process and tapgraph ships none of it.
"""

import argparse
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import neo4j
from platformdirs import user_cache_path

VERSION = "2026.10.2"
PASSWORD = "tapgraph-local"
# parquet-floor serves only the bulk importer, and is not always to be had at the version that Neo4j names.
_POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>local</groupId><artifactId>neo4j-server</artifactId><version>1</version>
<dependencies><dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version>
<exclusions><exclusion><groupId>blue.strategic.parquet</groupId><artifactId>*</artifactId></exclusion></exclusions>
</dependency></dependencies></project>"""
_SETTINGS = """server.default_listen_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
dbms.security.auth_max_failed_attempts=100
db.query.default_language=CYPHER_25
db.tx_log.preallocate=false
server.memory.pagecache.size={cache}
"""
_START_SECONDS = 240


class Unavailable(Exception):
    """Neo4j cannot be had on this machine."""


def fetch_jars() -> Path:
    jars = user_cache_path("tapgraph-dev") / f"neo4j-{VERSION}"
    if not shutil.which("java"):
        raise Unavailable("Neo4j needs Java 25, and there is no java on PATH")
    if jars.is_dir():
        return jars
    if not shutil.which("mvn"):
        raise Unavailable("Neo4j is fetched with Maven, and there is no mvn on PATH")
    jars.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jars.parent) as scratch:
        Path(scratch, "pom.xml").write_text(_POM)
        command = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Unavailable(f"Maven could not fetch Neo4j {VERSION}: {done.stdout.strip()[:300]}")
        with contextlib.suppress(OSError):  # another process was quicker
            Path(scratch, "lib").rename(jars)
    return jars


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class LocalNeo4j:
    def __init__(self, home: Path, port: int = 0, *, brief: bool = False) -> None:
        """A `brief` server starts sooner and runs slower, which suits tests."""
        self.home, self.port, self._brief = home.absolute(), port or free_port(), brief
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        jars = fetch_jars()
        (self.home / "conf").mkdir(parents=True, exist_ok=True)
        settings = _SETTINGS.format(port=self.port, cache="128m" if self._brief else "1g")
        (self.home / "conf" / "neo4j.conf").write_text(settings)
        tuning = ["-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] if self._brief else ["-Xmx2g"]
        server = ["org.neo4j.server.Neo4jCommunity", f"--home-dir={self.home}", f"--config-dir={self.home}/conf"]
        with (self.home / "console.log").open("ab") as log:
            self._process = subprocess.Popen(
                ["java", *tuning, "-cp", f"{jars}{os.sep}*", *server], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop(kill=True)
                raise Unavailable(f"Neo4j did not start; see {self.home / 'console.log'}")
            time.sleep(0.5)

    def stop(self, *, kill: bool = False) -> None:
        if self._process:
            self._process.kill() if kill else self._process.terminate()
            self._process.wait()

    def wait(self) -> None:
        if self._process:
            self._process.wait()

    def _answers(self) -> bool:
        try:
            try:
                self._run(PASSWORD, "neo4j", "RETURN 1")
            except neo4j.exceptions.AuthError:  # a new server wants its first password changed
                self._run("neo4j", "system", f"ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO '{PASSWORD}'")
                return False
        except neo4j.exceptions.DriverError, neo4j.exceptions.Neo4jError:
            return False
        return True

    def _run(self, password: str, database: str, query: str) -> None:
        with (
            neo4j.GraphDatabase.driver(self.uri, auth=("neo4j", password)) as driver,
            driver.session(database=database) as session,
        ):
            session.run(query).consume()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, default=Path(".neo4j"), help="the folder for its data")
    parser.add_argument("--port", type=int, default=7687, help="0 for any free one")
    parser.add_argument("--brief", action="store_true", help="start sooner and run slower")
    parser.add_argument("command", nargs="*", help="run this with TAPGRAPH_GRAPH set to the server, then stop it")
    arguments = parser.parse_args()
    server = LocalNeo4j(arguments.home, arguments.port, brief=arguments.brief)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        server.start()
        if arguments.command:
            settings = {"TAPGRAPH_GRAPH": server.uri, "NEO4J_PASSWORD": PASSWORD}
            sys.exit(subprocess.run(arguments.command, env=os.environ | settings, check=False).returncode)
        print(
            f"Neo4j is up; Ctrl-C stops it.\n  export TAPGRAPH_GRAPH={server.uri} NEO4J_PASSWORD={PASSWORD}", flush=True
        )
        server.wait()
    except Unavailable as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
    finally:
        server.stop()


if __name__ == "__main__":
    main()
