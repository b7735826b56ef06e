import gzip
import http.server
import threading
from pathlib import Path

from support import ScriptTest

ARCHIVE = gzip.compress(b"a matrix")
# The body and the length that is announced for it.
PAGES = {
    "/MM/G/good.tar.gz": (ARCHIVE, len(ARCHIVE)),
    "/MM/G/cut.tar.gz": (ARCHIVE[:9], len(ARCHIVE)),
    "/MM/G/portal.tar.gz": (b"<html>", 6),
}


class Collection(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body, length = PAGES.get(self.path, (b"", 0))
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class GetMatrix(ScriptTest):
    def setUp(self):
        super().setUp()
        self.server = http.server.HTTPServer(("127.0.0.1", 0), Collection)
        self.server.requests = []
        threading.Thread(target=self.server.serve_forever).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        self.environment.update(TWOCLOCK_CACHE=str(self.folder), no_proxy="*")

    def get(self, name):
        return self.script("get-matrix", name, "--server", f"http://127.0.0.1:{self.server.server_port}")

    def test_downloads_once(self):
        for _ in range(2):
            self.assertEqual(Path(self.get("G/good").stdout.rstrip("\n")).read_bytes(), ARCHIVE)
        self.assertEqual(self.server.requests, ["/MM/G/good.tar.gz"])

    def test_keeps_nothing_of_a_bad_download(self):
        for name, cause in [
            ("G/cut", "broke off"),
            ("G/portal", "not a .tar.gz"),
            ("G/gone", "no such matrix"),
            ("../up", "give the group"),
        ]:
            outcome = self.get(name)
            self.assertEqual(outcome.returncode, 2)
            self.assertIn(cause, outcome.stderr)
        self.assertEqual(list((self.folder / "matrices/G").iterdir()), [])
