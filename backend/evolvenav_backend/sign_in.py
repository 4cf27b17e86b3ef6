"""How a browser gives the server's key, and takes it back."""

from html import escape
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

KEY_COOKIE, COOKIE_SECONDS = "evolvenav_key", 365 * 24 * 3600
FORM = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>EvolveNav</title>
<style>
form {{ display: grid; gap: 12px; max-width: 300px; margin: 25vh auto; font: 16px system-ui; }}
h1, p {{ margin: 0; }}
input, button {{ box-sizing: border-box; width: 100%; padding: 9px 12px; border-radius: 8px; font: inherit; }}
input {{ margin-top: 6px; border: 1px solid #94a3b8; }}
button {{ border: 0; color: white; background: #4f46e5; font-weight: 600; }}
p {{ color: light-dark(#b91c1c, #fca5a5); }}
</style>
<form><h1>EvolveNav</h1>{fields}
<label>This server needs its key <input name="key" type="password" required autofocus></label>
{problem}<button>Sign in</button></form>"""


def offered_key(request: Request) -> str:
    """A key has no spaces, so each one was a `+` in a link."""
    return request.query_params.get("key", "").strip().replace(" ", "+")


def form(request: Request) -> Response:
    fields = [f'<input type="hidden" name="{escape(name)}" value="{escape(text)}">' for name, text in _wish(request)]
    problem = '<p role="alert">That is not this server’s key.</p>' if offered_key(request) else ""
    return HTMLResponse(FORM.format(fields="".join(fields), problem=problem), 401, {"WWW-Authenticate": "Bearer"})


def admit(request: Request) -> Response:
    answer = RedirectResponse(f"./?{urlencode(_wish(request))}".removesuffix("?"), 303)
    secure = request.scope["scheme"] == "https"
    answer.set_cookie(KEY_COOKIE, offered_key(request), COOKIE_SECONDS, httponly=True, secure=secure)
    return answer


def session(request: Request, keyed: bool, signed_in: bool) -> Response:
    """Says whether the caller has signed in. DELETE signs them out."""
    leaving = request.method == "DELETE"
    answer = JSONResponse({"keyed": keyed, "signed_in": signed_in and not leaving}, 200, {"Cache-Control": "no-store"})
    if leaving:
        answer.delete_cookie(KEY_COOKIE, httponly=True)
    return answer


def _wish(request: Request) -> list[tuple[str, str]]:
    """What the address asks for, such as a run."""
    return [(name, text) for name, text in request.query_params.items() if name != "key"]
