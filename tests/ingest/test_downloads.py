import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from recogflow.errors import InputError
from recogflow.io.downloads import download_dataset

DATA = b"participant,rt\n" + b"1,0.5\n" * 1000
FILES = {"sub-1/t.csv": hashlib.sha256(DATA).hexdigest()}


@pytest.fixture
def server(monkeypatch):
    """A server on loopback that gives each request the next of its `responses`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.request_paths.append(self.path)
            status, body = self.server.responses.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(DATA)))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.request_paths = []
        server.manifest = {"address": f"http://127.0.0.1:{server.server_port}/v1/", "files": FILES}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_download_retries_after_truncated_response(server, tmp_path):
    server.responses = [(200, DATA[:100]), (200, DATA)]
    download_dataset("set", server.manifest, tmp_path)
    assert (tmp_path / "sub-1/t.csv").read_bytes() == DATA
    assert server.request_paths == ["/v1/sub-1/t.csv"] * 2


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((200, DATA.replace(b"5", b"6")), "checksum is not the pinned one"),
        ((200, DATA[:100]), "could not be fetched"),
        ((404, b""), "404"),
    ],
)
def test_download_failure_is_reported_and_leaves_no_file(server, tmp_path, response, message):
    server.responses = [response]
    with pytest.raises(InputError, match=message):
        download_dataset("set", server.manifest, tmp_path, retries=0)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_download_from_mirror_verifies_checksum_without_requests(server, tmp_path):
    copy = tmp_path / "mirror/set/sub-1/t.csv"
    copy.parent.mkdir(parents=True)
    arguments = ("set", server.manifest, tmp_path / "out", str(tmp_path / "mirror"))
    with pytest.raises(InputError, match="could not be fetched"):
        download_dataset(*arguments)
    copy.write_bytes(DATA + b"2,0.7\n")
    with pytest.raises(InputError, match="checksum"):
        download_dataset(*arguments)
    copy.write_bytes(DATA)
    download_dataset(*arguments)
    assert (tmp_path / "out/sub-1/t.csv").read_bytes() == DATA
    assert not server.request_paths
