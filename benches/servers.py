"""Servers on loopback, for the benchmarks."""
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

NGINX = """daemon off; master_process off; pid pid; error_log log; events {}
http { access_log off; keepalive_requests 1000000; server { listen 127.0.0.1:%d; return 200 ok; } }"""


def command_for(workload: str, port: int, folder: str) -> list[str] | None:
    Path(folder, "nginx.conf").write_text(NGINX % port)
    return {
        "redis": ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""],
        "mysql": ["/usr/sbin/mariadbd", "--no-defaults", "--user=root", f"--datadir={folder}", "--socket=socket",
                  "--bind-address=127.0.0.1", f"--port={port}", "--skip-grant-tables", "--innodb-log-file-size=4M"],
        "curl": ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"],
    }.get(workload)


def wait_until_listening(port: int) -> None:
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"nothing listens on port {port}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command: list, port: int, folder: str | None = None) -> Iterator[None]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until_listening(port)
            yield
        finally:
            server.terminate()


@contextmanager
def server_for(workload: str) -> Iterator[int]:
    """Yields the port of the server that a driver's workload calls."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = command_for(workload, port, folder)
        with running(command, port, folder) if command else nullcontext():
            yield port
