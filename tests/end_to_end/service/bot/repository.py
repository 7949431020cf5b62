"""What the stand-in for GitHub holds: one repository's commits, pull requests and workflow runs."""
import difflib
import hashlib
import io
import itertools
import re
import time
import zipfile
from dataclasses import dataclass, field

NAME = "octo/kernels"
IDS = itertools.count(5_000_000_000)  # GitHub's are past 32 bits too.


class Link(bytes):
    """The target of a symbolic link."""


def sha1(data):
    return hashlib.sha1(data).hexdigest()


def as_bytes(content):
    return (
        content
        if isinstance(content, bytes)
        else (content.encode() if isinstance(content, str) else content.read_bytes())
    )


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, as_bytes(content))
    return archive.getvalue()


@dataclass
class Commit:
    parent: str
    files: dict
    tree: str
    number: int


@dataclass
class Pull:
    number: int
    head: str
    author: str
    base: str = "main"
    state: str = "open"
    merge_commit: str = ""
    mergeable: bool = True
    updated: float = field(default_factory=time.time)
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)


class Repository:
    def __init__(self):
        self.private = False
        self.is_diff_too_large = False
        self.permissions = {"maintainer": "write", "triager": "read"}
        self.blobs, self.trees, self.commits, self.branches, self.pulls = {}, {}, {}, {}, {}
        self.checks, self.statuses, self.runs, self.artifacts = [], [], [], {}
        self.branches["main"] = self.commit(None, {"README.md": "Kernels\n"})

    def store_tree(self, files):
        entries, folders = [], {}
        for path, content in sorted(files.items()):
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = content
            else:
                self.blobs[sha1(content)] = content
                mode = "120000" if isinstance(content, Link) else "100644"
                entries.append({"path": name, "mode": mode, "type": "blob", "sha": sha1(content)})
        entries += [
            {"path": name, "mode": "040000", "type": "tree", "sha": self.store_tree(inner)}
            for name, inner in folders.items()
        ]
        sha = sha1(repr(entries).encode())
        self.trees[sha] = entries
        return sha

    def walk(self, tree, prefix=""):
        for entry in self.trees[tree]:
            yield {**entry, "path": prefix + entry["path"]}
            if entry["type"] == "tree":
                yield from self.walk(entry["sha"], prefix + entry["path"] + "/")

    def commit(self, parent, changes):
        """A change is bytes, text or a path, or None to delete the file."""
        files = {**(self.commits[parent].files if parent else {}), **changes}
        files = {path: as_bytes(content) for path, content in files.items() if content is not None}
        sha = sha1(b"commit %d" % len(self.commits))
        self.commits[sha] = Commit(parent, files, self.store_tree(files), len(self.commits))
        return sha

    def resolve(self, ref):
        return self.branches.get(ref.removeprefix("refs/heads/"), ref)

    def ancestry(self, sha):
        return [sha, *self.ancestry(self.commits[sha].parent)] if sha else []

    def merge_base(self, base, head):
        return next(sha for sha in self.ancestry(head) if sha in self.ancestry(self.resolve(base)))

    def changed_files(self, pull):
        before = self.commits[self.merge_base(pull.base, pull.head)].files
        after = self.commits[pull.head].files
        for path in sorted({*before, *after}):
            if before.get(path) == after.get(path):
                continue
            old, new = (side.get(path, b"").decode(errors="replace").splitlines() for side in (before, after))
            patch = "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])
            yield {"filename": path, "patch": patch}

    def hunks(self, pull, path):
        patch = next((file["patch"] for file in self.changed_files(pull) if file["filename"] == path), "")
        return [
            range(int(first), int(first) + int(count or 1))
            for first, count in re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", patch, re.M)
        ]

    def json(self):
        url = f"https://github.test/{NAME}"
        return {"full_name": NAME, "private": self.private, "default_branch": "main", "html_url": url}

    def pull_json(self, pull):
        return {
            "number": pull.number,
            "state": pull.state,
            "user": {"login": pull.author},
            "html_url": f"https://github.test/{NAME}/pull/{pull.number}",
            "merged_at": "2026-01-01T00:00:00Z" if pull.merge_commit else None,
            "mergeable": pull.mergeable,
            "updated_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(pull.updated)),
            "head": {"sha": pull.head, "ref": "topic", "repo": {"full_name": f"{pull.author}/kernels"}},
            "base": {"sha": self.branches[pull.base], "ref": pull.base, "repo": self.json()},
        }
