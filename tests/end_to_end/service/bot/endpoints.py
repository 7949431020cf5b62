"""What the stand-in answers. Each method is named after an operation of the description.

One returns the fields of its answer, bytes, a Page or a Redirect, or raises Refusal.
"""
import datetime
import hashlib
import secrets
import time
from dataclasses import dataclass

from repository import IDS

LONGEST_BODY = 65536


class Refusal(Exception):
    def __init__(self, status, message, headers=()):
        self.status, self.message, self.headers = status, message, dict(headers)


@dataclass
class Page:
    items: list
    key: str = ""  # The field that holds the list, unless the answer is the list.
    by_cursor: bool = False


@dataclass
class Redirect:
    location: str
    status: int = 302


def stamp(seconds):
    return datetime.datetime.fromtimestamp(int(seconds), datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def found(table, key):
    if key not in table:
        raise Refusal(404, "Not Found")
    return table[key]


def require(condition, message):
    """For a request that GitHub would answer with 422, and that the bot should never send."""
    assert condition, message


class Endpoints:
    def __init__(self, hub, call):
        self.hub, self.repo, self.call = hub, hub.repo, call
        self.path, self.query, self.body = call.path, call.query, call.body

    def pull(self):
        return found(self.repo.pulls, int(self.path.get("pull_number") or self.path["issue_number"]))

    def apps_get_authenticated(self):
        return {"slug": "wavegate", "owner": {"login": self.hub.app_owner}}

    def users_get_authenticated(self):
        return {"login": self.call.login}

    def apps_get_repo_installation(self):
        return {"id": 77}

    def apps_create_installation_access_token(self):
        token, expiry = "ghs_" + secrets.token_hex(100), time.time() + self.hub.token_seconds
        self.hub.installation_tokens[token] = expiry
        return {"token": token, "expires_at": stamp(expiry)}

    def apps_list_webhook_deliveries(self):
        keys = "id", "guid", "event", "action", "delivered_at"
        return Page([{key: one[key] for key in keys} for one in self.hub.deliveries[::-1]], by_cursor=True)

    def apps_get_webhook_delivery(self):
        return found({one["id"]: one for one in self.hub.deliveries}, int(self.path["delivery_id"]))

    def repos_list_webhook_deliveries(self):
        if not (self.hub.user_is_admin and self.hub.has_hook):
            raise Refusal(404, "Not Found")
        return self.apps_list_webhook_deliveries()

    repos_get_webhook_delivery = apps_get_webhook_delivery

    def repos_get(self):
        return {**self.repo.json(), "permissions": {"admin": self.hub.user_is_admin}}

    def repos_get_branch(self):
        return {"commit": {"sha": found(self.repo.branches, self.path["branch"])}}

    def repos_get_collaborator_permission_level(self):
        return {"permission": self.repo.permissions.get(self.path["username"], "read")}

    def repos_get_content(self):
        require("raw" in self.call.headers["Accept"], "JSON holds no file of more than 1 MB")
        return found(found(self.repo.commits, self.repo.resolve(self.query["ref"])).files, self.path["path"])

    def repos_compare_commits_with_basehead(self):
        # Only the first page has the changed files.
        if self.repo.is_diff_too_large and self.query.get("page", "1") == "1":
            raise Refusal(422, "Sorry, this diff is taking too long to generate.")
        return {"merge_base_commit": {"sha": self.repo.merge_base(*self.path["basehead"].split("..."))}}

    def repos_list_pull_requests_associated_with_commit(self):
        merged = [pull for pull in self.repo.pulls.values() if pull.merge_commit == self.path["commit_sha"]]
        return self.listed(merged)

    def git_get_commit(self):
        commit = found(self.repo.commits, self.path["commit_sha"])
        person = {"name": "committer", "date": stamp(1_700_000_000 + commit.number)}
        return {"tree": {"sha": commit.tree}, "author": person, "committer": person}

    def git_get_tree(self):
        sha = self.path["tree_sha"]
        if "recursive" not in self.query:
            return {"tree": found(self.repo.trees, sha), "truncated": False}
        entries = list(self.repo.walk(sha))
        return {"tree": entries[: self.hub.tree_limit], "truncated": len(entries) > self.hub.tree_limit}

    def git_get_blob(self):
        require("raw" in self.call.headers["Accept"], "JSON would hold it in base64")
        if self.path["file_sha"] in self.hub.oversized_blobs:
            raise Refusal(403, "This API returns blobs up to 100 MB in size.")
        return found(self.repo.blobs, self.path["file_sha"])

    def listed(self, pulls):
        """A list does not say whether a pull request can be merged."""
        whole = map(self.repo.pull_json, pulls)
        return Page([{key: pull[key] for key in pull if key != "mergeable"} for pull in whole])

    def pulls_list(self):
        require([self.query[key] for key in ("state", "sort", "direction")] == ["all", "updated", "desc"], "")
        return self.listed(sorted(self.repo.pulls.values(), key=lambda pull: -pull.updated))

    def pulls_get(self):
        return self.repo.pull_json(self.pull())

    def pulls_list_files(self):
        return Page(list(self.repo.changed_files(self.pull()))[:3000])

    def issues_list_comments(self):
        return Page(self.pull().comments)

    def written(self, body):
        require(len(body.encode()) <= LONGEST_BODY, "Body is too long (maximum is 65536 characters)")
        return {"id": next(IDS), "body": body, "user": {"login": self.call.login}}

    def issues_create_comment(self):
        self.pull().comments.append(self.written(self.body["body"]))
        return self.pull().comments[-1]

    def issues_update_comment(self):
        comments = {one["id"]: one for pull in self.repo.pulls.values() for one in pull.comments}
        comment = found(comments, int(self.path["comment_id"]))
        require(comment["user"]["login"] == self.call.login, "the bot edits someone else's comment")
        comment["body"] = self.written(self.body["body"])["body"]
        return comment

    def pulls_list_reviews(self):
        return Page([{key: one[key] for key in ("id", "body", "user")} for one in self.pull().reviews])

    def pulls_create_review(self):
        pull = self.pull()
        if self.body["commit_id"] != pull.head:
            raise Refusal(422, "The commit is outdated")
        for comment in self.body["comments"]:
            first, last = comment.get("start_line", comment["line"]), comment["line"]
            require("start_line" not in comment or first < last, "start_line must precede the end line")
            hunks = self.repo.hunks(pull, comment["path"])
            require(any(first in hunk and last in hunk for hunk in hunks), "line must be part of the diff")
        review = self.written(self.body["body"])
        pull.reviews.append({**self.body, **review})
        return review

    @staticmethod
    def check_json(check):
        output = {"title": check["title"], "annotations_count": len(check["annotations"])}
        keys = "id", "name", "head_sha", "external_id", "status", "conclusion"
        return {"output": output, **{key: check[key] for key in keys}}

    def fill_check(self, check):
        fields = dict(self.body)
        output = dict(fields.pop("output"))
        require(len(output["summary"].encode()) < LONGEST_BODY, "the summary is too long")
        for annotation in output.pop("annotations", []):
            require(len(annotation["title"]) <= 255, "an annotation's title is too long")
            require(len(annotation["message"].encode()) <= LONGEST_BODY, "an annotation is too long")
            require(annotation["path"] in self.repo.commits[check["head_sha"]].files, "it is on no file")
            check["annotations"].append(annotation)
        check.update(fields, **output)
        return self.check_json(check)

    def checks_create(self):
        check = {"id": next(IDS), "head_sha": self.body["head_sha"], "conclusion": None, "annotations": []}
        answer = self.fill_check(check)
        self.repo.checks.append(check)
        return answer

    def checks_update(self):
        checks = {check["id"]: check for check in self.repo.checks}
        return self.fill_check(found(checks, int(self.path["check_run_id"])))

    def checks_list_for_ref(self):
        checks = [check for check in self.repo.checks[::-1] if check["head_sha"] == self.path["ref"]]
        shown = checks if self.query.get("filter") == "all" else checks[:1]
        return Page([self.check_json(check) for check in shown], "check_runs")

    def repos_create_commit_status(self):
        require(len(self.body["description"]) <= 140, "the description is too long")
        self.repo.statuses.append({"sha": self.path["sha"], **self.body})
        return self.body

    def actions_list_workflow_runs(self):
        runs = [run for run in self.repo.runs[::-1] if run["head_sha"] == self.query["head_sha"]]
        return Page(
            [run for run in runs if run["path"].endswith("/" + self.path["workflow_id"])], "workflow_runs"
        )

    def actions_list_workflow_run_artifacts(self):
        artifacts = [
            {
                "id": number,
                "name": artifact["name"],
                "expired": artifact["expired"],
                "size_in_bytes": len(artifact["zip"]),
                "digest": artifact.get("digest", "sha256:" + hashlib.sha256(artifact["zip"]).hexdigest()),
            }
            for number, artifact in self.repo.artifacts.items()
            if artifact["run"] == int(self.path["run_id"])
        ]
        return Page(artifacts, "artifacts")

    def actions_download_artifact(self):
        artifact = found(self.repo.artifacts, int(self.path["artifact_id"]))
        if artifact["expired"]:
            raise Refusal(410, "Artifact has expired")
        return Redirect(self.hub.storage.offer(artifact["zip"]))

    def gists_list(self):
        return Page(
            [{key: gist[key] for key in ("description", "html_url")} for gist in self.hub.gists[::-1]]
        )

    def gists_create(self):
        files = {name: file["content"] for name, file in self.body["files"].items()}
        require(0 < len(files) <= 300, "a gist is read back with at most 300 files")
        for name, content in files.items():
            require(content.strip() and len(content.encode()) <= 10_000_000 and "/" not in name, name)
        url = f"https://gist.github.test/{secrets.token_hex(16)}"
        self.hub.gists.append({**self.body, "files": files, "html_url": url})
        return {"html_url": url}
