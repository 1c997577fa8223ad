"""usage: validate.py SCHEMA <RESULT. Also refuses a field that the schema does not describe."""
import json
import sys

from jsonschema import Draft202012Validator

with open(sys.argv[1]) as file:
    schema = json.load(file) | {"additionalProperties": False}
result = json.loads(sys.stdin.buffer.read().decode("utf-8"))
errors = Draft202012Validator(schema).iter_errors(result)
sys.exit("\n".join(f"{list(error.path)}: {error.message}" for error in errors) or None)
