"""The clouds' forms of the Messages API: the model is in the path, and Bedrock streams binary frames."""

import base64
import json
import re
import struct
import zlib
from dataclasses import replace
from urllib.parse import unquote

from tests.standins.model_replies import Raw
from tests.standins.model_wires import Messages, require

_BEDROCK_PATH = re.compile(r"/model/([^/]+)/invoke-with-response-stream$")
_VERTEX_PATH = re.compile(r"/projects/[^/]+/locations/[^/]+/publishers/anthropic/models/([^/]+):streamRawPredict$")


def cloud_wire(path):
    """Returns the wire for a path, and the fields that the path adds to the body; or None."""
    if found := _BEDROCK_PATH.search(path):
        return Bedrock(), {"model": unquote(found[1]), "stream": True}
    if found := _VERTEX_PATH.search(path):
        return Vertex(), {"model": unquote(found[1])}
    return None


class Vertex(Messages):
    def check(self, request):
        super().check(request)
        require("anthropic_version" in request.body, "anthropic_version: Field required")
        require("cache_control" not in request.body, "cache_control: Extra inputs are not permitted")


class Bedrock(Vertex):
    def error(self, error, model):
        return Raw(json.dumps({"message": error.message}), error.status, retry_after=error.retry_after)

    def success(self, request, reply, thinking):
        raw = super().success(request, reply, thinking)
        events = [json.loads(line.removeprefix("data: ")) for line in raw.body.split("\n") if line.startswith("data: ")]
        return replace(raw, body=b"".join(map(_frame, events)), content_type="application/vnd.amazon.eventstream")


def _frame(event):
    """One message in AWS's binary event stream."""
    if event["type"] == "error":
        headers = {":message-type": "exception", ":exception-type": event["error"]["type"]}
        payload = {"message": event["error"]["message"]}
    else:
        headers = {":message-type": "event", ":event-type": "chunk"}
        payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    head = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack("!BH", 7, len(value)) + value.encode()
        for name, value in headers.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack("!II", 16 + len(head) + len(body), len(head))
    message = prelude + struct.pack("!I", zlib.crc32(prelude)) + head + body
    return message + struct.pack("!I", zlib.crc32(message))
