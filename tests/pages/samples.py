"""Maps written in a line or two, and one round with something in every field."""

from reviewd.pages import drawn_places
from reviewd.records.change import Call, CiState
from reviewd.records.changemap import (
    CallOrder,
    CallSite,
    ChangeMap,
    Component,
    Dependency,
    Edge,
    EdgeKind,
    EdgeOrigin,
    Mark,
    Node,
    NodeKind,
)
from reviewd.records.contract import Column, Contract, LeftBehind
from reviewd.records.diff import Conflict, DiffLine, Excerpt, FileDiff, FileStatus, Hunk, StoredCode
from reviewd.records.finding import (
    AuthorReply,
    Critique,
    EarlierFinding,
    Evidence,
    Finding,
    Fit,
    Justification,
    SetAside,
    Signal,
)
from reviewd.records.review import Delta, FileSummary, GuidanceUsed, Overlap, Pass, Review, ReviewStatus, SinceLastRead
from reviewd.records.usage import Model, Usage
from tests.support import NOON, a_change

MARKS = {"+": Mark.ADDED, "~": Mark.CHANGED, "-": Mark.REMOVED}


def marked(text):
    return MARKS.get(text[0], Mark.UNCHANGED), text.lstrip("+~-")


def node(name, path="app/core.py", line=1, **fields):
    """A leading `+`, `~` or `-` marks it. Its id is its name."""
    change, name = marked(name)
    defaults = {"id": name, "end_line": line + 2, "component": path.split("/")[0]}
    defaults |= {"added": 2 * (change in (Mark.ADDED, Mark.CHANGED)), "removed": int(change is Mark.REMOVED)}
    return Node(path=path, name=name, line=line, change=change, **defaults | fields)


def file_node(path, **fields):
    file = node(path, marked(path)[1], kind=NodeKind.FILE, **fields)
    return file.but(name=file.name.rpartition("/")[2])


def edge(text, **fields):
    """`a>b`, marked like a node."""
    change, pair = marked(text)
    source, target = pair.split(">")
    defaults = {"kind": EdgeKind.CALL, "path": "app/core.py", "line": 2}
    return Edge(source=source, target=target, change=change, **defaults | fields)


def review_of(nodes, edges=(), orders=(), **fields):
    """A round with this map. A node or an edge may be given as the text that `node` or `edge` takes."""
    nodes = [node(item) if isinstance(item, str) else item for item in nodes]
    edges = [edge(item) if isinstance(item, str) else item for item in edges]
    return a_review(map=ChangeMap(nodes=nodes, edges=edges, call_orders=list(orders)), **fields)


def call_order(function, before="", after=""):
    """The calls are separated by spaces. `name@package` is a call into a package."""

    def calls(text):
        parts = [call.partition("@") for call in text.split()]
        return [
            CallSite(name=name, line=line, target=None if package else name, package=package or None)
            for line, (name, _, package) in enumerate(parts, 2)
        ]

    return CallOrder(node=function, before=calls(before), after=calls(after))


def contract(kind, name, change="added", **fields):
    return Contract(kind=kind, name=name, change=change, **{"path": "app/core.py", "line": 1} | fields)


def component(name, **fields):
    change, name = marked(name)
    touched = {} if change is Mark.UNCHANGED else {"files": 1, "added": 2}
    return Component(name=name, path=name, change=change, **touched | fields)


def dependency(text, **fields):
    change, pair = marked(text)
    source, target = pair.split(">")
    return Dependency(source=source, target=target, change=change, **{"path": f"{source}/x.py", "line": 1} | fields)


def diff(path, patch, start=1, **fields):
    """From the body of one hunk."""
    old = new = start
    lines = []
    for row in patch.strip("\n").split("\n"):
        mark = row[:1] or " "
        lines.append(DiffLine(mark, None if mark == "+" else old, None if mark == "-" else new, row[1:]))
        old, new = old + (mark != "+"), new + (mark != "-")
    return FileDiff(path=path, hunks=[Hunk(lines=lines)], **{"status": FileStatus.MODIFIED} | fields)


def a_review(files=(), **fields):
    change = a_change(412, title="Move refunds to a background job", ci=CiState.PASSING)
    summaries = [
        FileSummary(path=each.path, status=each.status, added=each.added, removed=each.removed, shown_to=["reviewer"])
        for each in files
    ]
    defaults = {
        "key": change.key,
        "round": 1,
        "base": "3c" * 20,
        "head": "9f2c1ab0" * 5,
        "status": ReviewStatus.COMPLETE,
    }
    defaults |= {"change": change, "finished_at": NOON, "map": ChangeMap()}
    return Review(files=summaries, **defaults | fields)


def a_finding(id="F1", **fields):
    defaults = {"path": "billing/refunds.py", "line": 45, "quote": "self.ledger.record(order, -amount)"}
    return Finding(id=id, **defaults | {"severity": "suggestion", "title": f"Is {id} needed?"} | fields)


REFUNDS = diff(
    "billing/refunds.py",
    '''
 class RefundService:
-    def issue(self, order, amount):
+    def issue(self, order, amount, *, reason=None):
         """Give money back."""
-        check_balance(order, amount)
-        self.gateway.refund(order.charge, amount)
+        # The worker talks to the gateway.
+        enqueue_refund(order.id, amount)
         self.ledger.record(order, -amount)

-def check_balance(order, amount):
-    assert order.paid >= amount, "too much"
''',
    start=40,
)
JOBS = diff(
    "jobs/refunds.py",
    """
+def enqueue_refund(order_id, amount):
+    queue.put("refund", order_id, amount, retries=3)
+
+def run_refund(order_id, amount):
+    if not Gateway().refund(order_id, amount):
+        log.warning("declined: %s", order_id)
""",
    status=FileStatus.ADDED,
)
TESTS = diff("tests/test_refunds.py", "+def test_issue(service):\n+    assert service.issue(ORDER, 5) is None")
FILES = [TESTS, JOBS, REFUNDS]

MAP = ChangeMap(
    nodes=[
        node("create_refund", "api/refunds.py", 10, entry="POST /refunds"),
        node("retry_failed", "api/cron.py", 4, entry="job retry"),
        node(
            "~RefundService.issue",
            "billing/refunds.py",
            41,
            end_line=45,
            tested=True,
            signature="def issue(self, order, amount, *, reason=None)",
            old_signature="def issue(self, order, amount)",
        ),
        node("-check_balance", "billing/refunds.py", 47),
        node("+enqueue_refund", "jobs/refunds.py", 1, tested=True),
        node("+run_refund", "jobs/refunds.py", 4, tested=False, added=3),
        node("Gateway.refund", "gateway/client.py", 20),
        node("Ledger.record", "ledger/book.py", 8),
        node("+test_issue", "tests/test_refunds.py", test=True),
    ],
    edges=[
        *map(edge, ["create_refund>RefundService.issue", "retry_failed>RefundService.issue"]),
        *map(edge, ["+RefundService.issue>enqueue_refund", "RefundService.issue>Ledger.record"]),
        *map(edge, ["-RefundService.issue>Gateway.refund", "-RefundService.issue>check_balance"]),
        *map(edge, ["+run_refund>Gateway.refund", "+test_issue>RefundService.issue"]),
        edge("+enqueue_refund>run_refund", origin=EdgeOrigin.MODEL, label="via job queue"),
    ],
    call_orders=[
        call_order("RefundService.issue", "check_balance Gateway.refund Ledger.record", "enqueue_refund Ledger.record")
    ],
    components=[*map(component, ["api", "~billing", "~jobs", "ledger", "gateway"]), component("~tests", test=True)],
    dependencies=[
        *map(dependency, ["api>billing", "billing>ledger", "jobs>gateway", "tests>billing"]),
        dependency("+billing>jobs", new_cycle=True),
        dependency("jobs>billing", new_cycle=True),
    ],
)


def full_review():
    declined = Evidence(path="jobs/refunds.py", line=6, quote='log.warning("declined: %s", order_id)')
    return a_review(
        FILES,
        map=MAP,
        purpose="Refunds now return at once, and a worker calls the gateway later.",
        fit=Fit(
            verdict="drifts",
            reason="Other jobs are started from `api`, and `billing` has never imported `jobs`.",
            question="Is that boundary one you want to keep?",
            grade="plausible",
            critique=Critique(reason="No written rule forbids it."),
        ),
        overlaps=[Overlap(key="k#405", label="shop #405", title="Round down", merged=False, detail="also changes it")],
        findings=[
            a_finding(
                severity="blocking",
                title="What undoes this ledger entry if the gateway later declines?",
                body="The entry is written in the request, before any money has moved.",
                fix="Write the entry in `run_refund`, once the gateway has agreed.",
                rule="standard.md § Failure paths",
                grade="confirmed",
                critique=Critique(reason="Nothing writes to the ledger again.", evidence=[declined]),
            ),
            a_finding("F2", line=43, side="old", severity="warning", raised_by="bob", by="security", grade="plausible"),
            a_finding("F3", folded=True),
        ],
        set_aside=[
            SetAside(**dict(a_finding("F4")), reason="refuted", detail="The queue retries."),
            SetAside(**dict(a_finding("F5")), reason="pre_existing", detail="Older.", introduced_by="abc1234 Add tax"),
        ],
        signals=[
            Signal(
                check="risky-path",
                path="jobs/refunds.py",
                line=None,
                message="Payment code changed.",
                risky=True,
                justification=Justification(justified=False, reason="The description is silent on retries."),
            )
        ],
        recommendation=Call.REQUEST_CHANGES,
        rationale="The ledger can drift from the gateway.",
        case_against="Declines are rare, and reconciled every night.",
        passes=[
            Pass(role="reviewer", model=Model(provider="a", name="big-1", family="one"), usage=Usage(usd=0.42)),
            Pass(role="critic", model=Model(provider="b", name="big-2", family="two"), usage=Usage(usd=None)),
        ],
        guidance=[GuidanceUsed(name="standard.md", digest="0a1b2c3d4e5f")],
    )


def contracts_review():
    """A renamed column that one reader missed, with a client, a route and one contract of each other kind."""
    columns = (Column(name="id"), Column(name="chat_id"), Column(name="name"))
    nodes = [
        node("~useChannel", "web/hooks.ts"),
        node("request", "web/client.ts"),
        node("~update_channel", "api/views.py", entry="PATCH /channels/{id}"),
        node("~Channels.save", "api/store.py"),
        node("handle", "bots/start.py", 100, end_line=200),
        node("~channel", "api/models.py", id="table:channel", kind=NodeKind.TABLE, columns=columns),
    ]
    edges = [
        *("useChannel>request", edge("request>update_channel", kind=EdgeKind.HTTP), "update_channel>Channels.save"),
        edge("Channels.save>table:channel", kind=EdgeKind.DATA),
    ]
    contracts = [
        contract("column", "channel.chat_id", "renamed", old_name="channel.dialog_id", node="table:channel"),
        contract("table", "audit", columns=[Column(name="id", type="integer")], note="no migration"),
        contract("route", "GET /audit"),
        contract("package", "flask", "changed", before="2.3", after="3.0", note="new major version"),
    ]
    stale = {"name": "dialog_id", "path": "bots/start.py", "node": "handle", "kind": "column"}
    left_behind = [
        LeftBehind(line=line, owner="channel.dialog_id", owner_node="table:channel", **stale) for line in (110, 118)
    ]
    return review_of(nodes, edges, contracts=contracts, left_behind=left_behind)


def second_round():
    delta = Delta(round=1, head="1a" * 20, files=["jobs/refunds.py", "api/cron.py"], conflicted=["api/cron.py"])
    since = ChangeMap(nodes=[node("~run_refund", "jobs/refunds.py", 4)], components=[component("~jobs")])
    done = AuthorReply(done=True, author="alice", text="Done in the last push.")
    earlier = [
        EarlierFinding(id="F8", verdict="fixed", finding=a_finding("F8"), raised_in=1, reason="The check is back."),
        EarlierFinding(
            id="F9", verdict="open", finding=a_finding("F9"), raised_in=1, reason="Still first.", claim=done
        ),
    ]
    review = full_review().but(round=2, delta=delta, since=SinceLastRead(delta=delta, map=since), earlier=earlier)
    edit = diff("jobs/refunds.py", '-        pass\n+        log.warning("declined: %s", order_id)', start=6)
    lost = Conflict(path="api/cron.py", before=diff("api/cron.py", "-every(60)\n+every(5)"), after=None)
    return review, listing_for(review).but(since=[edit], conflicts=[lost])


def listing_for(review, files=FILES):
    """With an excerpt for each place that asks for one, as a round would store."""
    excerpts = [
        Excerpt(path=place.path, side=place.side, start=place.line, lines=[f"def {place.name}():", "    ..."])
        for place in drawn_places(review)
    ]
    return StoredCode(files=list(files), excerpts=excerpts)
