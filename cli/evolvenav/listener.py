"""The socket that a server listens on, and who is let in through it."""

import ipaddress
import os
import re
import secrets
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from evolvenav_backend.guard import Access, Guard
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_text

KEY_VARIABLE = "EVOLVENAV_API_KEY"


class Listener:
    """Takes its port at once, so that a busy one is reported before the agent loads."""

    def __init__(self, host: str, port: int, key: str | None, public: bool, names: Sequence[str]):
        try:
            family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            ip = ipaddress.ip_address(address[0])
            if not (ip.is_loopback or key or public):
                raise UserError(
                    f"others can reach {host}, so it needs a key ({KEY_VARIABLE} or --key-file) or --public"
                )
            self._socket = socket.create_server(address, family=family, backlog=2048)
        except OSError as error:
            raise UserError(f"cannot listen on {host} port {port}: {error.strerror}") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = "localhost" if ip.is_unspecified else f"[{ip}]" if ip.version == 6 else str(ip)
        self.url = f"http://{name}:{self._socket.getsockname()[1]}"
        hosts = {name, "localhost", "127.0.0.1", "[::1]", *map(str.lower, names)} if ip.is_loopback or names else ()
        self._access = Access(frozenset(hosts), key, public)

    def run(self, app: ASGIApp, load: Callable[[], object] = lambda: None) -> None:
        """Answers while `load` runs, and prints the address once that is done. If it fails, so does the server."""
        config = uvicorn.Config(Guard(app, self._access), log_level="warning", timeout_graceful_shutdown=2)
        server, failures = uvicorn.Server(config), []

        def get_ready() -> None:
            try:
                load()
                print(f"EvolveNav is at {self.url}", flush=True)
            except Exception as error:
                failures.append(error)
                server.should_exit = True

        Thread(target=get_ready, daemon=True).start()
        server.run([self._socket])
        if failures:
            raise failures[0]


def read_key(file: Path | None) -> str | None:
    """From the file, which is made if it is missing, or else from the environment. A command line is no secret."""
    if file and not file.exists():
        try:
            file.touch(0o600)
            file.write_text(secrets.token_urlsafe(24) + "\n")
        except OSError as error:
            raise UserError(f"{file} cannot be written: {error.strerror}") from None
    key = read_text(file).strip() if file else os.environ.get(KEY_VARIABLE) or None
    if key is not None and not re.fullmatch(r"[!-~]{16,}", key):
        raise UserError(f"the key in {file or KEY_VARIABLE} needs 16 or more ASCII characters, and no spaces")
    return key
