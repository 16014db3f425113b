"""What every request must pass, so that neither another web page nor another user can use the planner."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MOST_IN_A_FORM = 2**20
_HEADERS = {
    # Vega compiles its expressions, and styles its own elements.
    "Content-Security-Policy": "default-src 'none'; script-src 'self' 'unsafe-eval'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    """Checks the Host, the Origin, the token and the size of a request.

    The printed address has the token in its query, and every other has it as the first part of its path.
    A cookie would also be sent to every other server on this machine.
    """

    app: ASGIApp
    token: str
    port: int
    most_bytes: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = HTTPConnection(scope)
        if refusal := self._refusal(request):
            await PlainTextResponse(refusal, 403)(scope, receive, with_headers)
        else:
            await self.app(scope, self._limited(request, receive), with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        port = f":{self.port}" * (self.port != 80)
        if host not in (f"127.0.0.1{port}", f"localhost{port}"):
            return "The planner answers only at the address that `uncurse app` printed."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The planner answers only its own pages."
        given = request.query_params.get("token", "") if path == "/" else path[1:].partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return "Open the whole address that `uncurse app` printed. Its token is new at each start."
        return None

    def _limited(self, request: HTTPConnection, receive: Receive) -> Receive:
        """A body is refused by the length that it declares, and again by what arrives."""
        most = self.most_bytes if request.scope["path"].endswith("/uploads") else _MOST_IN_A_FORM
        declared, arrived = int(request.headers.get("content-length", 0)), 0

        async def counting() -> Message:
            nonlocal arrived
            if declared <= most:
                message = await receive()
                arrived += len(message.get("body", b""))
                if arrived <= most:
                    return message
            raise HTTPException(413, too_large(most))

        return counting


def too_large(most_bytes: int) -> str:
    return (
        f"This is over the limit of {most_bytes // 2**20:,} MB. Open a larger file with `uncurse app FILE`, "
        "or raise --max-upload."
    )
