"""Checks an exchange against an OpenAPI 3.0 description."""

import functools
import json
import re
from pathlib import Path

import jsonschema


def _allow_null(node):
    """JSON Schema does not know `nullable`."""
    if node.get("nullable") is not True:
        return node
    return {"anyOf": [{"type": "null"}, {k: v for k, v in node.items() if k != "nullable"}]}


class Description:
    def __init__(self, path):
        self.document = json.loads(Path(path).read_text(), object_hook=_allow_null)

    def follow(self, node):
        while "$ref" in node:
            node = functools.reduce(dict.get, node["$ref"].split("/")[1:], self.document)
        return node

    def check(self, value, schema):
        whole = {"allOf": [schema], "components": self.document["components"]}
        jsonschema.Draft4Validator(whole).validate(value)

    def operation(self, method, path):
        for template, methods in self.document["paths"].items():
            form = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template)
            if (match := re.fullmatch(form, path)) and method.lower() in methods:
                return methods[method.lower()], match.groupdict()
        raise AssertionError("no such operation")

    def check_request(self, method, path, query, body):
        operation, in_path = self.operation(method, path)
        known = {p["name"]: p for p in map(self.follow, operation.get("parameters", []))}
        for name, text in {**in_path, **query}.items():
            assert name in known, f"no such parameter: {name}"
            schema = self.follow(known[name]["schema"])
            self.check(int(text) if schema.get("type") == "integer" else text, schema)
        if body is not None or operation.get("requestBody", {}).get("required"):
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            self.check(body, schema)
            assert set(body) <= set(self.follow(schema)["properties"]), "no such field"

    def check_reply(self, method, path, status, body):
        replies = self.operation(method, path)[0]["responses"]
        assert str(status) in replies, f"no such status: {status}"
        if body is not None:
            self.check(
                body, self.follow(replies[str(status)])["content"]["application/json"]["schema"]
            )


load = functools.cache(Description)
