"""`nashwire schemas`."""

import json


def schemas() -> None:
    """Print the JSON Schema of every MQTT message."""
    from nashwire_schemas.messages import json_schema

    print(json.dumps(json_schema(), indent=1))
