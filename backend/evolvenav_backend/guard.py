"""Who may ask what. It stands before the API and before the page."""

import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evolvenav_backend import sign_in
from evolvenav_backend.schemas.common import LIMITS

VISITOR_HEADER = "x-evolvenav-visitor"  # it only ever takes rights away, so anyone may send it
VISITOR_COOKIE = "evolvenav_visitor"
UPLOADS = {
    r"PUT (/api)?/buildings/[^/]+": LIMITS.tour_bytes,
    r"POST (/api)?/results": LIMITS.results_bytes,
    r"POST (/api)?/step": LIMITS.observation_bytes,
}
HEALTH_PATHS = ("/health", "/api/health")


@dataclass(frozen=True)
class Access:
    hosts: frozenset[str] = frozenset()  # the names that the server answers to; empty for any
    key: str | None = None
    public: bool = False

    def opens_to(self, key: str) -> bool:
        return self.key is not None and secrets.compare_digest(key.encode(errors="replace"), self.key.encode())


class Guard:
    def __init__(self, app: ASGIApp, access: Access):
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        if scope["type"] == "http":
            request = Request(scope)
            has_key = self._has_key(request)
            if answer := self._foreign(request) or self._sign_in(request, has_key) or _oversized(request):
                return await answer(scope, receive, send)
            if self._access.public and not has_key:
                send = _as_visitor(request, send)
        return await self._app(scope, receive, send)

    def _foreign(self, request: Request) -> Response | None:
        """Keeps other sites' pages from using the server through a visitor's browser."""
        host, hosts = request.headers.get("host", "").lower(), self._access.hosts
        if hosts and host not in hosts and host.rpartition(":")[0] not in hosts:
            return refusal(403, "this server does not answer to that name: use localhost, or add it with --allow-host")
        if "origin" in request.headers and request.headers["origin"].lower().partition("://")[2] != host:
            return refusal(403, "requests from another site's page are refused")
        return None

    def _has_key(self, request: Request) -> bool:
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        return self._access.opens_to(bearer) or self._access.opens_to(request.cookies.get(sign_in.KEY_COOKIE, ""))

    def _sign_in(self, request: Request, has_key: bool) -> Response | None:
        path, access = request.scope["path"], self._access
        if path == "/session":
            return sign_in.session(request, access.key is not None, has_key)
        if access.key is None or path in HEALTH_PATHS:
            return None
        let_in = access.public or has_key
        if path == "/" and ("key" in request.query_params or not let_in):
            return sign_in.admit(request) if access.opens_to(sign_in.offered_key(request)) else sign_in.form(request)
        if let_in:
            return None
        return refusal(401, "this server needs its key, as `Authorization: Bearer KEY`", {"WWW-Authenticate": "Bearer"})


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)


def _oversized(request: Request) -> Response | None:
    if "transfer-encoding" in request.headers:
        return refusal(411, "a request's body needs a Content-Length")
    line = f"{request.method} {request.scope['path']}"
    limit = next((size for pattern, size in UPLOADS.items() if re.fullmatch(pattern, line)), LIMITS.body_bytes)
    if int(request.headers.get("content-length", 0)) > limit:
        return refusal(413, f"this request's body may have {limit >> 20:,} MiB at most")
    return None


def _as_visitor(request: Request, send: Send) -> Send:
    """Marks the request with the visitor's random id, which their browser keeps as a cookie."""
    claimed = request.headers.get(VISITOR_HEADER) or request.cookies.get(VISITOR_COOKIE, "")
    known = re.fullmatch("[0-9a-f]{32}", claimed)
    MutableHeaders(scope=request.scope)[VISITOR_HEADER] = visitor = claimed if known else secrets.token_hex(16)

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            cookie = f"{VISITOR_COOKIE}={visitor}; Max-Age={sign_in.COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
            MutableHeaders(scope=message).append("Set-Cookie", cookie)
        await send(message)

    return send if known else send_with_cookie
