"""A loopback server that answers the real `huggingface_hub` client as the hub does, from memory."""

import atexit
import base64
import hashlib
import json
import os
import re
import shutil
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_madeUpForTheTests"
_API = re.compile(r"/api/(\w+)s/([^/]+/[^/]+)(?:/([\w-]+)/([^/]+)(/.*)?)?")
_FILE = re.compile(r"(?:/(dataset|space)s)?/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


def sha(data):
    return hashlib.sha1(data).hexdigest()


class Repository:
    def __init__(self, private):
        self.private, self.commits = private, {}
        self.commit({})

    def commit(self, files):
        self.files, self.head = files, sha(os.urandom(8))
        self.commits[self.head] = files


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def answer(self):
        path, body = unquote(urlsplit(self.path).path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        HUB.requests.append(path)
        if HUB.drops and HUB.drops in path:
            return
        status, result, headers = self.route(path, body)
        data = result if isinstance(result, bytes) else json.dumps(result).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def route(self, path, body):
        known = self.headers["Authorization"] == f"Bearer {TOKEN}"
        if path.startswith("/lfs/"):
            HUB.large[path[5:]] = body
            return 200, {}, {}
        if path == "/api/validate-yaml":
            return 200, {}, {}
        if self.command == "POST" and not known and "paths-info" not in path:
            return 401, {}, {"X-Error-Message": "Invalid credentials in Authorization header"}
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            return (
                200,
                {"objects": [o | {"actions": {"upload": {"href": f"{URL}/lfs/{o['oid']}"}}} for o in objects]},
                {},
            )
        if file := _FILE.fullmatch(path):
            kind, name, revision, rest = file.groups()
        elif api := _API.fullmatch(path):
            kind, name, action, revision, rest = api.groups()
        else:
            return 404, {}, {}
        repo = HUB.repos.get((kind or "model", name))
        if repo is None or (repo.private and not known):
            return 404 if known else 401, {}, {"X-Error-Code": "RepoNotFound"}
        commit = repo.head if revision in (None, "main") else revision
        if commit not in repo.commits:
            return 404, {}, {"X-Error-Code": "RevisionNotFound"}
        files = repo.commits[commit]
        if rest and rest not in files:
            return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        if file:
            return 200, files[rest], {"X-Repo-Commit": commit, "ETag": f'"{sha(files[rest])}"'}
        return 200, self.act(action, name, repo, commit, body), {}

    def create(self, request):
        kind, name = request.get("type") or "model", f"{request['organization'] or 'me'}/{request['name']}"
        private = request.get("private") or request.get("visibility") == "private"
        status = 409 if (kind, name) in HUB.repos else 200
        HUB.repos.setdefault((kind, name), Repository(private))
        return status, {"url": f"{URL}/{'' if kind == 'model' else kind + 's/'}{name}"}, {}

    def act(self, action, name, repo, commit, body):
        files = repo.commits[commit]
        if action == "preupload":
            modes = {one["path"]: "lfs" if one["size"] > 1e6 else "regular" for one in json.loads(body)["files"]}
            return {
                "files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]
            }
        if action == "commit":
            values = [json.loads(line)["value"] for line in body.splitlines()[1:]]
            added = {v["path"]: HUB.large[v["oid"]] if "oid" in v else base64.b64decode(v["content"]) for v in values}
            repo.commit(files | added)
            return {"commitUrl": f"{URL}/{name}/commit/{repo.head}", "commitOid": repo.head}
        if action in ("tree", "paths-info"):
            return [{"type": "file", "path": path, "size": len(data), "oid": sha(data)} for path, data in files.items()]
        return {"id": name, "sha": commit, "private": repo.private, "siblings": [{"rfilename": path} for path in files]}


class Hub(ThreadingHTTPServer):
    def reset(self):
        self.repos, self.large, self.requests = {}, {}, []
        self.drops = ""  # requests with this in their path lose their connection
        return self


HUB = Hub(("127.0.0.1", 0), Handler).reset()
URL = f"http://127.0.0.1:{HUB.server_port}"
threading.Thread(target=HUB.serve_forever, daemon=True).start()

for variable in [name for name in os.environ if name.startswith(("HF_", "HUGGING"))]:
    del os.environ[variable]
os.environ.update(
    HF_ENDPOINT=URL,
    HF_HOME=tempfile.mkdtemp(),
    HF_HUB_DISABLE_XET="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    no_proxy="127.0.0.1,localhost",
)
atexit.register(shutil.rmtree, os.environ["HF_HOME"], ignore_errors=True)
