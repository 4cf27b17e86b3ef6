"""A local stand-in for the Hugging Face Hub: the routes that create, commit to and download a model repository."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

TOKEN = "a-token-for-these-tests"
REPOSITORY = r"([^/]+/[^/]+)"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.private = {}  # by repository
        self.commits = {}  # repository -> commit -> file name -> bytes, oldest commit first

    def commit(self, repository, files):
        commits = self.commits.setdefault(repository, {})
        commit = hashlib.sha1(f"{repository} {len(commits)}".encode()).hexdigest()
        commits[commit] = next(reversed(commits.values()), {}) | files
        return commit

    def at(self, repository, revision="main"):
        commits = self.commits[repository]
        commit = next(reversed(commits), None) if revision == "main" else revision
        return commit, commits[commit]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body, status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        try:
            if match := re.fullmatch(rf"/{REPOSITORY}/resolve/(\w+)/(.+)", path):
                commit, files = hub.at(match[1], match[2])
                if match[3] not in files:
                    return self.answer({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
                etag = hashlib.sha1(files[match[3]]).hexdigest()
                return self.answer(files[match[3]], headers={"X-Repo-Commit": commit, "ETag": etag})
            if match := re.fullmatch(rf"/api/models/{REPOSITORY}/tree/(\w+)", path):
                files = hub.at(match[1], match[2])[1]
                rows = [
                    {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                    for name, data in files.items()
                ]
                return self.answer(rows)
            if match := re.fullmatch(rf"/api/models/{REPOSITORY}(?:/revision/(\w+))?", path):
                commit, files = hub.at(match[1], match[2] or "main")
                return self.answer({"id": match[1], "sha": commit, "siblings": [{"rfilename": f} for f in files]})
        except KeyError:
            return self.answer({}, 404, {"X-Error-Code": "RepoNotFound"})
        return self.answer({}, 404, {"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer({"error": "Invalid credentials"}, 401)
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            repository = f"{asked['organization']}/{asked['name']}"
            hub.private.setdefault(repository, asked.get("private") or asked.get("visibility") == "private")
            return self.answer({"url": f"{hub.url}/{repository}"})
        if self.path.endswith("/preupload/main"):
            files = json.loads(body)["files"]
            return self.answer({"files": [each | {"uploadMode": "regular", "shouldIgnore": False} for each in files]})
        if match := re.fullmatch(rf"/api/models/{REPOSITORY}/commit/main", self.path):
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            commit = hub.commit(match[1], {each["path"]: base64.b64decode(each["content"]) for each in files})
            return self.answer({"commitOid": commit, "commitUrl": f"{hub.url}/{match[1]}/commit/{commit}"})
        return self.answer({}, 200 if self.path == "/api/validate-yaml" else 404)
