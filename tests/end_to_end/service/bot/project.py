"""What people do on GitHub, and the webhooks that tell a server of it."""
import hashlib
import hmac
import json
import subprocess
import time
import uuid
from xml.etree import ElementTree

from endpoints import stamp
from harness import psql, wait_for
from kernels import CLEAN, LAUNCH
from repository import IDS, Pull, zipped
from stand_in import APP_LOGIN, USER_TOKENS

SECRET = "It's a Secret to Everybody"
KERNEL = "kernels/gemm.s"
REPLAYING = "version: 1\nlaunch: kernels/launch.yaml\nshapes: [32x32x32, 32x32x96]\n"
LATE_WAIT = {KERNEL: CLEAN, "kernels/launch.yaml": LAUNCH, ".wavegate.yaml": REPLAYING}


def sign(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def rendered(markdown):
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
    html = subprocess.run(command, input=markdown, capture_output=True, text=True, check=True).stdout
    return ElementTree.fromstring(f"<body>{html}</body>")


class Project:
    """Each action waits until the bot has nothing left to do, unless `patient` is off."""

    def __init__(self, hub, database):
        self.hub, self.repo, self.database = hub, hub.repo, database
        self.server = None  # Without one, deliveries fail.
        self.patient = True

    def sql(self, query):
        return psql(self.database, query)

    def settle(self):
        tables = "github_deliveries", "github_runs", "github_posts"
        # The end of a wait for a workflow or a submission is minutes away.
        soon = "due_time < now() + interval '10 minutes'"
        busy = " OR ".join(f"EXISTS (SELECT FROM {table} WHERE {soon})" for table in tables)
        busy += " OR EXISTS (SELECT FROM jobs WHERE end_time IS NULL)"
        wait_for(lambda: time.sleep(0.2) or self.hub.violations or self.sql(f"SELECT {busy}") == "f")
        assert not self.hub.violations

    def post(self, event, body, guid, signature=None):
        headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": guid, "X-GitHub-Hook-ID": "9"}
        headers["X-Hub-Signature-256"] = sign(body) if signature is None else signature
        return self.server.request("POST", "/github/webhook", body, token=None, headers=headers)

    def redeliver(self, delivery, **options):
        body = json.dumps(delivery["request"]["payload"]).encode()
        return self.post(delivery["event"], body, delivery["guid"], **options)

    def deliver(self, event, **payload):
        payload["repository"] = self.whole("repos/get", self.repo.json())
        delivery = {
            "id": next(IDS),
            "guid": str(uuid.uuid4()),
            "event": event,
            "action": payload.get("action"),
            "delivered_at": stamp(time.time()),
            "request": {"payload": payload},
        }
        if self.server:
            assert self.redeliver(delivery).status == 202
        self.hub.deliveries.append(delivery)
        if self.server and self.patient:
            self.settle()

    def whole(self, operation, fields):
        with self.hub.lock:
            return self.hub.description.operations[operation].answer(200, fields)

    def announce(self, pull, action, **more):
        fields = self.whole("pulls/get", self.repo.pull_json(pull))
        self.deliver("pull_request", action=action, number=pull.number, pull_request=fields, **more)

    def seed(self, files):
        """Changes the default branch, with no webhook."""
        self.repo.branches["main"] = self.repo.commit(self.repo.branches["main"], files)
        return self.repo.branches["main"]

    def push_to_main(self, files, merges=None):
        commit = self.seed(files)
        if merges:
            merges.state, merges.merge_commit = "closed", commit
        self.deliver("push", ref="refs/heads/main", after=commit, deleted=False)
        return commit

    def open(self, files, author="contributor", parent=None, **facts):
        return self.open_at(self.repo.commit(parent or self.repo.branches["main"], files), author, **facts)

    def open_at(self, head, author="contributor", **facts):
        pull = Pull(len(self.repo.pulls) + 1, head, author, **facts)
        self.repo.pulls[pull.number] = pull
        self.announce(pull, "opened")
        return pull

    def push(self, pull, files):
        pull.head = self.repo.commit(pull.head, files)
        self.announce(pull, "synchronize")

    def close(self, pull):
        pull.state = "closed"
        self.announce(pull, "closed")

    def enqueue(self, files, events=("merge_group", "push")):
        """Has the merge queue ask for the check of a commit on top of main. Returns a likeness of a pull."""
        base = self.repo.branches["main"]
        head = self.repo.commit(base, files)
        group = {"head_sha": head, "head_ref": f"refs/heads/gh-readonly-queue/main/pr-1-{base}"}
        group |= {"base_sha": base, "base_ref": "refs/heads/main"}
        if "merge_group" in events:
            self.deliver("merge_group", action="checks_requested", merge_group=group)
        if "push" in events:
            self.deliver("push", ref=group["head_ref"], after=head, deleted=False)
        return Pull(0, head, "")

    def say(self, pull, user, body):
        comment = {"id": next(IDS), "body": body, "user": {"login": user, "type": "User"}}
        pull.comments.append(comment)
        issue = self.whole(
            "issues/get", {"number": pull.number, "pull_request": {"url": "https://github.test"}}
        )
        self.deliver("issue_comment", action="created", issue=issue, comment=comment)

    def rerun(self, pull):
        check = {"name": "wavegate", "head_sha": pull.head, "pull_requests": []}
        self.deliver("check_run", action="rerequested", check_run=self.whole("checks/get", check))

    def build(self, commit, artifacts, event="pull_request", conclusion="success", **properties):
        """Ends a run of kernels.yml. Each artifact is its bytes, or a dict of files to zip."""
        run = {
            "id": next(IDS),
            "path": ".github/workflows/kernels.yml",
            "event": event,
            "status": "completed",
            "conclusion": conclusion,
            "head_sha": commit,
            "head_branch": "main",
            "pull_requests": [],
        }
        for name, content in artifacts.items():
            archive = content if isinstance(content, bytes) else zipped(content)
            artifact = {"run": run["id"], "name": name, "zip": archive, "expired": False, **properties}
            self.repo.artifacts[next(IDS)] = artifact
        self.repo.runs.append(run)
        self.deliver(
            "workflow_run", action="completed", workflow_run=self.whole("actions/get-workflow-run", run)
        )

    @staticmethod
    def comments(pull):
        """The bot's."""
        return [one for one in pull.comments if one["user"]["login"] in (APP_LOGIN, *USER_TOKENS.values())]

    def comment(self, pull):
        [comment] = self.comments(pull)
        return comment["body"]

    def text(self, pull):
        """The comment as a reader sees it."""
        return "".join(rendered(self.comment(pull)).itertext())

    def check(self, pull):
        return [check for check in self.repo.checks if check["head_sha"] == pull.head][-1]

    def verdict(self, pull):
        return self.check(pull)["conclusion"], self.check(pull)["title"]
