"""Random edits of a JSON file, half of which keep it well-formed."""

import json

from mutations import edits

_ODD_VALUES = (
    *(None, True, False, 0, -1, 1.0, 0.5, 1e308, 10**400, float("nan"), float("-inf"), [], {}, [[]]),
    *("", ".", "/", "\0", "\n", "\ud800", "é", "x" * 5000),
)
_NEST = "nest here"


def mutate(random, seed, donor):
    if random.random() < 0.5:
        return edits.mutate(random, seed, donor)
    root, foreign = [json.loads(seed)], _places([json.loads(donor)])
    for _ in range(random.choice((1, 1, 2, 3))):
        (holder, key), (other, name) = random.choice(_places(root)), random.choice(foreign)
        choices = (other[name], random.choice(_ODD_VALUES), random.choice(edits.EXTREMES), [holder[key]], _NEST)
        value = json.loads(json.dumps(random.choices(choices, (6, 6, 3, 1, 0.3))[0]))
        action = "set" if holder is root else random.choice(("set", "set", "drop", "add"))
        if action == "set":
            holder[key] = value
        elif action == "drop":
            del holder[key]
        elif isinstance(holder, list):
            holder.insert(key, value)
        else:
            holder[str(name)] = value
    depth = random.randrange(900, 1100)  # around Python's limit on recursion
    return json.dumps(root[0]).replace(f'"{_NEST}"', "[" * depth + "]" * depth)


def _places(holder):
    """Each list or object inside, with each of its keys."""
    keys = list(holder) if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else []
    return [place for key in keys for place in [(holder, key), *_places(holder[key])]]
