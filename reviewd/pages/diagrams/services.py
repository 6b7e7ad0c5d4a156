"""Adds to a map the outside services that changed code calls, recognised by their client packages."""

import re

from reviewd.records.changemap import CallSite, ChangeMap, Edge, EdgeKind, Mark, Node, NodeKind

_PREFIX = "service:"

_CLIENT_PACKAGES = {
    "MongoDB": r"(py)?mongo(db|ose)?|motor",
    "Redis": r"(io|aio)?redis|valkey",
    "Kafka": r"(aio)?kafka(js)?|sarama",
    "Elasticsearch": r"elasticsearch|opensearch(py)?",
    "PostgreSQL": r"psycopg2?|asyncpg|pgx|pg|postgres",
    "MySQL": r"(py)?mysql2?",
    "SQLite": r"sqlite3?",
    "Cassandra": r"gocql|cassandra",
    "ClickHouse": r"clickhouse",
    "RabbitMQ": r"amqp(lib|091)?|pika",
    "NATS": r"nats",
    "MQTT": r"mqtt",
    "AWS": r"(aio)?boto3|aws",
    "Azure": r"azure",
    "Google Cloud": r"cloud\.google|google[.-]cloud",
    "MinIO": r"minio",
    "OpenAI": r"openai",
    "Anthropic": r"anthropic",
    "Stripe": r"stripe",
    "Mail server": r"smtp(lib)?|nodemailer|django\.core\.mail",
    "LDAP": r"ldap3?",
}
_NO_CLIENT = re.compile(
    r"(?<![a-z])(dialects?|types?|errors?|exceptions?|bson|\w*sql\w*-core|pg-core|cdk|pulumi|icons?)(?![a-z])"
)
"""Packages that are named after a service, and only declare or describe things."""
_PATTERNS = {name: re.compile(rf"(?<![a-z])({words})(?![a-z])") for name, words in _CLIENT_PACKAGES.items()}


def with_services(change_map: ChangeMap) -> ChangeMap:
    """Returns the map with a node for each service, placed at the first call of its client. No call counts as new."""
    nodes = {node.id: node for node in change_map.nodes}
    edges: dict[tuple[str, str], Edge] = {}
    for order in change_map.call_orders:
        caller = nodes.get(order.node)
        for call in order.after:
            if caller is None or not (service := _service_of(call)):
                continue
            node = _service_node(service, call, caller.path)
            nodes.setdefault(node.id, node)
            edge = Edge(
                source=caller.id,
                target=node.id,
                kind=EdgeKind.CALL,
                change=node.change,
                path=caller.path,
                line=call.line,
            )
            edges.setdefault((caller.id, node.id), edge)
    return change_map.but(nodes=list(nodes.values()), edges=[*change_map.edges, *edges.values()])


def is_service(node: Node) -> bool:
    return node.id.startswith(_PREFIX)


def _service_of(call: CallSite) -> str | None:
    if not call.package or _NO_CLIENT.search(call.package):
        return None
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(call.package)), None)


def _service_node(service: str, call: CallSite, path: str) -> Node:
    return Node(
        id=_PREFIX + service,
        name=service,
        kind=NodeKind.FILE,
        change=Mark.UNCHANGED,
        component=call.package or "",
        path=path,
        line=call.line,
        end_line=call.line,
    )
