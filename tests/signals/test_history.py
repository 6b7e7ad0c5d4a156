from reviewd.git.command import Git
from reviewd.git.workspace import Workspace
from reviewd.signals import history, redact

KEY = "AKIA" + "QX7TZ3MB5VK2WD6R"
LEAK = f"AWS = '{KEY}'\n"


def removed(repo, base):
    workspace = Workspace(Git(repo.path), base, repo.git("rev-parse", "HEAD"), redact)
    return [(signal.check, signal.path) for signal in history.removed_secrets(workspace)]


def test_a_secret_that_comes_and_goes_is_reported_once(repo):
    base = repo.commit({"a b.py": "x = 1\n"})
    repo.commit({"a b.py": LEAK})
    repo.commit({"a b.py": LEAK + "y = 2\n"})
    repo.commit({"a b.py": "x = 1\n", "other.py": "z = 3\n"})
    assert removed(repo, base) == [("secret", "a b.py")]


def test_a_secret_at_the_base_or_the_head_is_not_reported_as_removed(repo):
    base = repo.commit({"old.py": LEAK})
    repo.commit({"old.py": LEAK + "y = 2\n", "new.py": LEAK.replace("QX7", "RY6")})
    repo.commit({"old.py": None, "new.py": LEAK.replace("QX7", "RY6") + "y = 2\n"})
    assert removed(repo, base) == []


def test_a_merge_counts_only_for_what_it_adds_itself(repo):
    repo.commit({"a.py": "x = 1\n"})
    repo.branch("topic")
    repo.commit({"b.py": "x = 1\n"})
    repo.checkout("main")
    repo.commit({"upstream.py": LEAK.replace("QX7", "RY6")})
    repo.checkout("topic")
    repo.git("merge", "-q", "--no-commit", "main")
    repo.commit({"b.py": LEAK})
    repo.checkout("main")
    base = repo.commit({"upstream.py": None})
    repo.checkout("topic")
    repo.git("merge", "-q", "main")
    repo.commit({"b.py": "x = 2\n"})
    assert removed(repo, base) == [("secret", "b.py")]


def test_too_much_history_is_said_to_be_unsearched(repo, monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 3)
    base = repo.commit({"a.py": "x = 1\n"})
    repo.commit({"a.py": "x = 2\n"})
    repo.commit({"a.py": "x = 3\n"})
    assert removed(repo, base) == [("not_checked", None)]
