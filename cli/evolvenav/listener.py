"""The socket that a server listens on, and the requests that it turns away."""

import ipaddress
import logging
import socket

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from evolvenav_world.errors import UserError

log = logging.getLogger(__name__)
MAX_BODY_BYTES = 1 << 20


class Listener:
    """Takes its port at once, so that a busy one is reported before the agent loads."""

    def __init__(self, host: str, port: int):
        try:
            family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            self._socket = socket.create_server(address, family=family)
        except OSError as error:
            raise UserError(f"cannot listen on {host} port {port}: {error.strerror}") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = self._socket.getsockname()[:2]
        ip = ipaddress.ip_address(bound)
        name = "localhost" if ip.is_unspecified else f"[{ip}]" if ip.version == 6 else str(ip)
        self.url = f"http://{name}:{port}"
        self._hosts = {name, "localhost", "127.0.0.1", "[::1]"} if ip.is_loopback else None
        if not ip.is_loopback:
            log.warning("anyone who can reach %s port %d can run the agent and browse the data", host, port)

    def run(self, app: ASGIApp) -> None:
        print(f"EvolveNav is at {self.url}", flush=True)
        config = uvicorn.Config(Guard(app, self._hosts), log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([self._socket])


class Guard:
    """Keeps other sites' pages from using the server through a visitor's browser, and bodies within a limit."""

    def __init__(self, app: ASGIApp, hosts: set[str] | None):
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        if self._hosts and host not in self._hosts and host.rpartition(":")[0] not in self._hosts:
            return 403, "this server answers to localhost only"
        if "origin" in headers and headers["origin"].lower().partition("://")[2] != host:
            return 403, "requests from another site's page are refused"
        if "transfer-encoding" in headers:
            return 411, "a request's body needs a Content-Length"
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, f"a request's body may have {MAX_BODY_BYTES:,} bytes at most"
        return None
