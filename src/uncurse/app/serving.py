"""Starting the planner: the address is printed at once, and everything heavy is loaded after that."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from pathlib import Path

from uncurse.errors import InputError

_LOOPBACK = "127.0.0.1"


def serve(source: Path | None, *, port: int, folder: Path, most_bytes: int, opens_browser: bool) -> None:
    """Serve until interrupted. Port 0 is any free one."""
    if source and not source.exists():
        raise InputError(f"There is no file {source}. Check the path, or leave it out and drop the file in.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot keep work in {folder}: {error.strerror}. Give another --folder.") from error
    with _listening(port) as listener:
        port, token = listener.getsockname()[1], secrets.token_hex(20)
        address = f"http://{_LOOPBACK}:{port}/?token={token}"
        print(f"{address}\nOpen this address in a browser. Ctrl-C stops the planner.", flush=True)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        # A plan hands over the interpreter hundreds of times, and must not wait 5 ms at each for a forecast.
        sys.setswitchinterval(2e-4)

        import uvicorn

        from uncurse.app.guard import Guard
        from uncurse.app.routes import application

        guarded = Guard(application(folder.absolute(), source, token), token, port, most_bytes)
        config = uvicorn.Config(
            guarded,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Cannot listen on port {port}: {cause}. Leave out --port to get a free one."
        ) from error
    # Connections inherit this. Without it, each reply waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
