"""GitHub's published OpenAPI description: which operation a request is, and whether it is a valid one."""
import copy
import json
import re
from urllib.parse import unquote

import jsonschema


class Operation:
    def __init__(self, description, method, template, spec):
        self.description = description
        self.method = method.upper()
        self.spec = spec
        self.id = spec["operationId"]
        self.parameters = [description.resolve(parameter) for parameter in spec.get("parameters", [])]
        self.pattern = re.sub(r"\\\{([\w\\-]+)\\\}", self.group, re.escape(template))
        self.fixed_length = len(re.sub(r"\{.*?\}", "", template))

    @staticmethod
    def group(match):
        return "(?P<%s>[^/]+)" % re.sub(r"\W", "", match[1])

    def check_parameters(self, path, query):
        known = {(parameter["in"], parameter["name"]): parameter for parameter in self.parameters}
        for place, values in ("path", path), ("query", query):
            for name, text in values.items():
                assert (place, name) in known, f"{self.id} has no parameter {name}"
                schema = self.description.resolve(known[place, name]["schema"])
                self.description.validate(schema, int(text) if schema.get("type") == "integer" else text)

    def check_body(self, body):
        if "requestBody" not in self.spec:
            assert body is None, f"{self.id} takes no body"
            return
        schema = self.description.resolve(self.spec["requestBody"])["content"]["application/json"]["schema"]
        self.description.validate(schema, body)
        self.description.check_keys(schema, body, self.id)

    def answer(self, status, fields):
        """The description's own example with `fields` in it, so that the bot reads whole answers."""
        content = self.description.resolve(self.spec["responses"][str(status)])["content"]["application/json"]
        self.description.check_keys(content["schema"], fields, self.id)
        examples = [self.description.resolve(example)["value"] for example in content["examples"].values()]
        return merged(examples[0], fields)


def merged(example, fields):
    if isinstance(fields, list):
        return [merged(example[0] if example else None, item) for item in fields]
    if isinstance(fields, dict) and isinstance(example, dict):
        return {**copy.copy(example), **{key: merged(example.get(key), fields[key]) for key in fields}}
    return fields


class Description:
    def __init__(self, path):
        self.root = json.loads(path.read_bytes())
        self.resolver = jsonschema.RefResolver.from_schema(self.root)
        self.operations = {
            spec["operationId"]: Operation(self, method, template, spec)
            for template, methods in self.root["paths"].items()
            for method, spec in methods.items()
            if method in ("get", "post", "patch", "put", "delete") and "..." not in template
        }

    def resolve(self, node):
        while "$ref" in node:
            node = self.resolver.resolve(node["$ref"])[1]
        return node

    def find(self, method, path):
        """Returns the operation and the parameters in its path."""
        matches = [
            (operation, match)
            for operation in self.operations.values()
            if operation.method == method
            and operation.pattern[:4] == path[:4]
            and (match := re.fullmatch(operation.pattern, path))
        ]
        assert matches, f"GitHub has no {method} {path}"
        operation, match = max(matches, key=lambda pair: pair[0].fixed_length)
        return operation, {name: unquote(value) for name, value in match.groupdict().items()}

    def validate(self, schema, value):
        jsonschema.Draft4Validator(schema, resolver=self.resolver).validate(value)

    def variants(self, schema):
        schema = self.resolve(schema)
        parts = [part for kind in ("allOf", "anyOf", "oneOf") for part in schema.get(kind, [])]
        return [schema, *(variant for part in parts for variant in self.variants(part))]

    def check_keys(self, schema, value, where):
        """The schemas allow any further key, which would let a misspelt one pass."""
        variants = self.variants(schema)
        if isinstance(value, list):
            for item in value[:3]:
                self.check_keys({"anyOf": [v["items"] for v in variants if "items" in v]}, item, where)
        elif isinstance(value, dict) and any(v.get("properties") for v in variants):
            for key, item in value.items():
                known = [v["properties"][key] for v in variants if key in v.get("properties", {})]
                assert known, f"{where} has no field {key}"
                self.check_keys({"anyOf": known}, item, f"{where}.{key}")
