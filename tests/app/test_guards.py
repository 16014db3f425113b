"""Who and what the planner refuses. Every request goes to the planner that these tests started."""

import json
import pickle
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest


@pytest.fixture
def token(address):
    return address.partition("token=")[2]


@pytest.fixture
def send(address):
    def sent(path, body=None, **headers):
        connection = HTTPConnection(urlsplit(address).netloc, timeout=120)
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, headers)
        response = connection.getresponse()
        answer = response.status, response.read().decode(), response.headers
        connection.close()
        return answer

    return sent


@pytest.fixture
def opened(send, token):
    """Uploads a file, and gives the status and the reply to opening it."""

    def reply(name, content):
        upload = json.loads(send(f"/{token}/uploads?name={quote(name)}", content)[1])["upload"]
        status, text, _ = send(f"/{token}/open", {"source": upload})
        return status, json.loads(text)

    return reply


def test_the_address_is_on_loopback_and_opens_a_page_that_cannot_be_framed(address, send, token):
    assert urlsplit(address).hostname == "127.0.0.1"
    status, text, headers = send(f"/?token={token}")
    assert (status, "Open the example" in text) == (200, True)
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert "set-cookie" not in headers


@pytest.mark.parametrize(
    "path", ["/", "/?token=", "/?token=%C3%A9", "/assets/app.css", "/{near}/", "/?token={near}"]
)
def test_nothing_is_served_without_the_token(send, token, path):
    status, text, _ = send(path.format(near=token[:-1]))
    assert (status, "whole address" in text, token in text) == (403, True, False)
    assert send(path.format(near=token[:-1]), {})[0] == 403


def test_the_host_and_the_origin_must_be_the_planners_own(address, send, token):
    own = urlsplit(address)
    for host in ("planner.invalid", f"planner.invalid:{own.port}", f"localhost.invalid:{own.port}"):
        assert send(f"/{token}/", Host=host)[0] == 403
    for origin in ("http://page.invalid", "null", "http://127.0.0.1", f"https://{own.netloc}"):
        assert send(f"/{token}/uploads?name=a.csv", b"a", Origin=origin)[0] == 403
    assert send(f"/{token}/", Host=f"localhost:{own.port}")[0] == 200
    assert send(f"/{token}/uploads?name=a.csv", b"a", Origin=f"http://{own.netloc}")[0] == 200


def test_a_large_upload_is_refused_whether_or_not_it_says_its_size(send, token, folder):
    large = b"x" * (2 * 2**20 + 1)
    for body in (large, iter([large[: 2**20], large[2**20 :]])):
        status, text, _ = send(f"/{token}/uploads?name=large.csv", body)
        assert (status, "limit of 2 MB" in text) == (413, True)
    assert not list(folder.rglob("large.csv"))
    assert send(f"/{token}/uploads?name=large.csv", large[1:])[0] == 200
    assert send(f"/{token}/open", {"source": "x" * 2**20})[0] == 413


@pytest.mark.parametrize("name", ["../../outside.csv", "..\\outside.csv", "..", "", "a\0b.csv", "é" * 400])
def test_an_upload_stays_in_its_folder_whatever_it_is_called(send, token, folder, name):
    upload = json.loads(send(f"/{token}/uploads?name={quote(name)}", b"content")[1])["upload"]
    assert [file.read_bytes() for file in (folder / "uploads" / upload).iterdir()] == [b"content"]
    assert {part.name for part in folder.iterdir()} == {"uploads", "models"}


def test_no_path_that_a_request_names_is_read(send, token, opened, roots, history, tmp_path):
    (rules := tmp_path / "rules.toml").write_text("max_moved = 1")
    model = opened("curves.csv", roots(a=8, b=6).read_bytes())[1]["goto"].rpartition("/")[0]
    upload = opened("history.csv", history.read_bytes())[1]["goto"]
    for path, body, status in [
        ("open", {"source": str(history)}, 404),
        ("open", {"source": "../models"}, 404),
        (f"{model}/plan", {"rules": str(rules)}, 400),
        (f"{model}/plan", {"today": str(history)}, 400),
        (f"{model}/loop/design", {"panel": str(history), "periods": "4"}, 404),
        (f"{model}/input/about.json", {}, 404),
        (f"{upload}/fit", {"lift_tests": str(history)}, 404),
        ("assets/..%2Froutes.py", None, 404),
        ("assets/page.html", None, 404),
        ("models/%2E%2E/what-if", None, 404),
        (f"{model}/layout", None, 404),
    ]:
        assert send(f"/{token}/{path}", body)[0] == status, path


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", b"", "empty.csv is empty"),
        ("model.pkl", pickle.dumps([1]), "model.pkl is a pickle"),
        ("cut.nc", b"\x89HDF\r\n\x1a\n cut short", "cut.nc is cut short"),
        ("plan.json", b'{"format": 1}', "plan.json"),
    ],
)
def test_a_bad_file_is_named_with_its_fault_and_is_not_kept(opened, folder, name, content, cause):
    status, reply = opened(name, content)
    assert (status, cause in reply["error"], str(folder) in reply["error"]) == (422, True, False)
    assert not list((folder / "models").rglob(name))


@pytest.mark.parametrize("body", [b"not json", b"[]", b'{"budget": 3}', b'{"channels": [{"rule": "max"}]}'])
def test_a_malformed_request_is_refused(send, token, opened, roots, body):
    model = opened("curves.csv", roots(a=8, b=6).read_bytes())[1]["goto"].rpartition("/")[0]
    assert send(f"/{token}/{model}/plan", body)[0] == 400


def test_the_command_says_why_it_cannot_start(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["--port", str(taken.getsockname()[1])], "Cannot listen"),
            (["no.csv"], "no file"),
        ]:
            command = [
                sys.executable,
                "-m",
                "uncurse",
                "app",
                "--no-browser",
                "--folder",
                tmp_path,
                *arguments,
            ]
            done = subprocess.run(command, capture_output=True, text=True, timeout=60)
            assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)
