"""The screens over HTTP."""

import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from uncurse.app.desk import Desk
from uncurse.app.jobs import Cancelled, Jobs
from uncurse.app.screens import Download, Screens
from uncurse.app.store import Missing, Store
from uncurse.app.views import in_words
from uncurse.errors import UncurseError
from uncurse.report import vega
from uncurse.report.text import plain

Endpoint = Callable[[Request], Awaitable[Response]]

_BODY = TypeAdapter(dict[str, Any])


def application(folder: Path, source: Path | None, token: str) -> Starlette:
    server = _Server(Screens(Desk(Store(folder)), source, token))
    inside = [
        Route("/assets/{name}", _asset),
        Route("/uploads", server.upload, methods=["POST"]),
        Route("/jobs/{lane}", server.job, methods=["GET", "DELETE"]),
    ]
    for address, work in server.screens.addresses().items():
        method, path = address.split()
        inside.append(Route(path, server.endpoint(work), methods=[method]))
    threading.Thread(target=_bundle_early, daemon=True).start()
    troubles = (UncurseError, ValidationError, Cancelled, HTTPException, ClientDisconnect, Exception)
    return Starlette(
        routes=[Route("/", server.endpoint(server.screens.first)), Mount(f"/{token}", routes=inside)],
        exception_handlers=dict.fromkeys(troubles, server.trouble),
    )


class _Server:
    def __init__(self, screens: Screens) -> None:
        self.screens, self.jobs = screens, Jobs()

    def endpoint(self, work: Callable[..., Any]) -> Endpoint:
        async def answer(request: Request) -> Response:
            given = partial(work, **request.path_params)
            if request.method != "POST":
                return HTMLResponse(await run_in_threadpool(given))
            given = partial(given, body=_BODY.validate_json(await request.body()))
            lane = request.headers.get("x-lane")
            reply = await (self.jobs.run(lane, given) if lane else run_in_threadpool(given))
            return _attachment(reply) if isinstance(reply, Download) else JSONResponse(reply)

        return answer

    async def upload(self, request: Request) -> Response:
        store = self.screens.store
        with store.draft(request.query_params.get("name", "")) as draft:
            with draft.open("wb") as file:
                async for piece in request.stream():
                    file.write(piece)
            return JSONResponse({"upload": await run_in_threadpool(store.keep, draft)})

    async def job(self, request: Request) -> Response:
        lane = request.path_params["lane"]
        if request.method == "DELETE":
            self.jobs.cancel(lane)
        return JSONResponse(vars(self.jobs.newest(lane)))

    async def trouble(self, request: Request, error: Exception) -> Response:
        status, message = _described(error)
        message = plain(self.screens.store.without_paths(message))
        if request.method == "GET":
            return HTMLResponse(self.screens.page("trouble.html", message=message), status)
        return JSONResponse({"error": message}, status)


def _described(error: Exception) -> tuple[int, str]:
    match error:
        case UncurseError():
            return 404 if isinstance(error, Missing) else 422, in_words(error.with_flags)
        case HTTPException():
            return error.status_code, error.detail
        case ValidationError():
            first = error.errors()[0]
            return 400, f"This request cannot be read: {' '.join(map(str, first['loc']))}: {first['msg']}."
        case Cancelled() | ClientDisconnect():
            return 409, "Cancelled."
        case MemoryError():
            return 500, "This needs more memory than is free. Use fewer draws, channels or geos."
        case OSError():
            return 500, f"The planner's folder cannot be used: {error.strerror}."
    return 500, "Something went wrong inside uncurse. The terminal that started the planner has the details."


def _attachment(download: Download) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name)}"}
    kind = FileResponse if isinstance(download.content, Path) else Response
    return kind(download.content, headers=headers, media_type="application/octet-stream")  # type: ignore[arg-type]


def _asset(request: Request) -> Response:
    name = request.path_params["name"]
    folders = (files("uncurse.report") / "templates", files("uncurse.app") / "static")
    known = {file.name: file for folder in folders for file in folder.iterdir()}
    if not name.endswith((".js", ".css")) or name not in (*known, "vega.js"):
        raise Missing("There is no such file.")
    text = known[name].read_text(encoding="utf-8") if name in known else vega.library()
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    return Response(text, media_type=kind, headers={"Cache-Control": "private, max-age=86400"})


def _bundle_early() -> None:
    with suppress(UncurseError):  # the first chart will say why
        vega.library()
