"""A stand-in for GitHub on loopback. A request that GitHub's description does not allow fails the test."""
import json
import secrets
import threading
import time
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from endpoints import Endpoints, Page, Redirect, Refusal
from repository import NAME, Repository

APP_ID = "4242"
APP_LOGIN = "wavegate[bot]"
USER_TOKENS = {"ghp_posting": "wavegate-account", "ghp_gists": "gist-account"}
PREFIX = "/api/v3"  # As on Enterprise Server.


class Host:
    """Serves `answer`, which takes the handler and returns a status, headers and a body."""

    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_GET(self):
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_PATCH = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # A client that was killed.
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class Storage(Host):
    """The other host, to which downloads are redirected."""

    def __init__(self, violations):
        super().__init__(self.answer)
        self.violations, self.files, self.requests = violations, {}, []

    def offer(self, content):
        path = f"/download?signature={secrets.token_hex(8)}"
        self.files[path] = content
        return self.url + path

    def answer(self, handler):
        self.requests.append(handler.path)
        if "Authorization" in handler.headers:
            self.violations.append("a token was sent to another host")
        return (200, {}, self.files.pop(handler.path)) if handler.path in self.files else (403, {}, b"")


@dataclass
class Call:
    operation: str
    path: dict
    query: dict
    body: dict
    headers: dict
    time: float
    login: str = ""
    status: int = 0


@dataclass
class Fault:
    """Applies to the next `times` calls of the operation for which `when` holds."""

    operation: str
    answer: object = None  # A Refusal or a Redirect. Without one, the call is held until `release` is set.
    accepted: bool = False  # GitHub has carried the call out first.
    times: int = 1
    when: object = bool
    hit: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


class StandIn(Host):
    def __init__(self, description, public_key):
        super().__init__(self.answer)
        self.description, self.public_key = description, public_key
        self.api = self.link_base = self.url + PREFIX
        self.repo = Repository()
        self.lock = threading.RLock()
        self.violations, self.calls, self.faults, self.deliveries, self.gists = [], [], [], [], []
        self.storage = Storage(self.violations)
        self.installation_tokens, self.oversized_blobs = {}, set()
        self.app_owner, self.user_is_admin, self.has_hook = "Octo", True, True
        self.token_seconds, self.tree_limit = 3600, 100_000

    def close(self):
        for fault in self.faults:
            fault.release.set()
        self.storage.close()
        super().close()

    def inject(self, *args, **options):
        self.faults.append(Fault(*args, **options))
        return self.faults[-1]

    def calls_of(self, operation):
        return [call for call in self.calls if call.operation == operation]

    def answer(self, handler):
        call = Call("", {}, {}, None, handler.headers, time.time())
        try:
            status, headers, body = self.serve(handler, call)
        except Refusal as refusal:
            status, headers, body = refusal.status, refusal.headers, {"message": refusal.message}
        except Exception:
            self.violations.append(f"{handler.command} {handler.path}: {traceback.format_exc()[-1500:]}")
            status, headers, body = 422, {}, {"message": "Validation Failed"}
        call.status = status
        return status, headers, body if isinstance(body, bytes) else json.dumps(body).encode()

    def serve(self, handler, call):
        length = int(handler.headers.get("Content-Length", 0))
        body = handler.rfile.read(length)
        if len(body) < length:
            raise Refusal(400, "The client has gone")
        url = urlsplit(handler.path)
        assert url.path.startswith(PREFIX) and handler.headers["User-Agent"].startswith("wavegate/")
        assert handler.headers["X-GitHub-Api-Version"] == "2022-11-28"
        with self.lock:
            operation, call.path = self.description.find(handler.command, url.path.removeprefix(PREFIX))
            call.operation, call.query = operation.id, dict(parse_qsl(url.query))
            call.body = json.loads(body) if body else None
            operation.check_parameters(call.path, call.query)
            operation.check_body(call.body)
            self.calls.append(call)
            call.login = self.authenticate(operation, call)
            fault = next(
                (f for f in self.faults if f.operation == operation.id and f.times and f.when(call)), None
            )
            if fault:
                fault.times -= 1
            if not fault or fault.accepted:
                result = self.carry_out(operation, call, url.path)
        if not fault:
            return result
        fault.hit.set()
        if isinstance(fault.answer, Refusal):
            raise fault.answer
        if fault.answer:
            return fault.answer.status, {"Location": fault.answer.location}, b""
        fault.release.wait()
        with self.lock:
            return result if fault.accepted else self.carry_out(operation, call, url.path)

    def authenticate(self, operation, call):
        token = call.headers["Authorization"].removeprefix("Bearer ")
        if operation.id.startswith("apps/"):
            claims = jwt.decode(
                token, self.public_key, ["RS256"], issuer=APP_ID, options={"require": ["iat"]}
            )
            assert claims["exp"] <= time.time() + 600
            return APP_LOGIN
        if token in USER_TOKENS:
            assert not operation.id.startswith("checks/"), "only an app can use checks"
            assert not operation.id.startswith("gists/") or token == "ghp_gists"
            login = USER_TOKENS[token]
        else:
            assert operation.spec["x-github"]["enabledForGitHubApps"], "an app cannot call this"
            if self.installation_tokens[token] < time.time():
                raise Refusal(401, "Bad credentials")
            login = APP_LOGIN
        is_hidden = self.repo.private and token == "ghp_gists"
        if "repo" in call.path and (is_hidden or "{owner}/{repo}".format(**call.path).lower() != NAME):
            raise Refusal(404, "Not Found")
        return login

    def carry_out(self, operation, call, path):
        result = getattr(Endpoints(self, call), operation.id.replace("/", "_").replace("-", "_"))()
        if isinstance(result, Redirect):
            return result.status, {"Location": result.location}, b""
        if isinstance(result, bytes):
            return 200, {}, result
        headers = {"X-RateLimit-Remaining": 4000}
        if isinstance(result, Page):
            result = self.paginate(result, call.query, path.removeprefix(PREFIX), headers)
        status = min(int(code) for code in operation.spec["responses"])
        return status, headers, operation.answer(status, result)

    def paginate(self, page, query, path, headers):
        size = min(int(query.get("per_page", 30)), 100)
        key = "cursor" if page.by_cursor else "page"
        number = int(query.get(key, 1))
        links = {"prev": number - 1} if number > 1 else {}
        if number * size < len(page.items):
            links["next"] = number + 1
        headers["Link"] = ", ".join(
            f'<{self.link_base}{path}?{urlencode({**query, key: value})}>; rel="{name}"'
            for name, value in links.items()
        )
        items = page.items[(number - 1) * size:number * size]
        return {"total_count": len(page.items), page.key: items} if page.key else items
