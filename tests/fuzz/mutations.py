"""One change to a valid file that keeps its notation: something removed, retyped or made huge."""

import json
import re

COUNTS = [0, -1, 1, 2, 255, 65_536, 100_000, 499_999, 10**6, 4_999_999, 2**31, 2**53 - 1, 2**63, 2**64]
NUMBERS = [*COUNTS, 10**30, 10**308, 10**309, -(10**400), 10**4299, 0.5, -0.0, 1e308, -1e308, 5e-324]
NUMERALS = ["0", "-1", "9" * 400, "0." + "0" * 397 + "1", "9" * 5000, "1e999999999", "1e-999999999", "1e308"]
NUMERALS += ["nan", "inf", "1/0", "\u00b2", "\u0663", "0x" + "f" * 5000, "4999999", str(2**64)]
TIMES = ["0000-00-00T00:00:00Z", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z", "2026-02-30T25:61:61Z"]
TIMES += ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-01-01T00:00:00", "2026-02-30"]
TEXTS = ["", " ", "other", "\0", "a\0b", "\n", "\ud800", "\U0001f600", "\x1b[2J", ".", "..", "../a", "a//b"]
TEXTS += ["(", "[", "{0}%s", "//[", "(a*)*b", "a{99999999999}", "*a" * 40 + "b", "**/" * 300 + "b", "a" * 300]
REPEATED = ["a", " ", "0", "a/", "(", "[", "{", '"', "\\", "a.", "- ", "\n", "*", "\u0301"]
OTHERS = [None, True, False, [], {}, [[]], [None], [{}], {"a": 1}, {"": None}, "other", 1, 0.5]
# JSON text that `json.dumps` would not write.
SPELT = ["NaN", "Infinity", "-Infinity", "1e999", "1e-999999999", "9" * 5000, "0." + "1" * 5000]
SPELT += [a * n + "0" + b * n for a, b in ("[]", ('{"a":', "}")) for n in (60, 180, 450, 900, 50_000)]
MARK = "<spelt>"
MAX_BYTES = 1 << 20
"""By about how much a change may grow a file. The caps are for inputs of this size."""

LAYOUTS = [
    {"separators": separators, "indent": indent, "ensure_ascii": escaped}
    for separators, indent in (((",", ":"), None), (None, 2), (None, None))
    for escaped in (False, True)
]

_FIELD = re.compile(
    rb'"(?P<name>[\w@-]+)\\?": ?(?:(?P<number>-?[0-9][0-9.e-]*)'
    rb'|"(?P<numeral>-?[0-9.]{1,30})"|"(?P<time>[0-9]{4}-[0-9]{2}-[^"]*)")'
)
_EXTREMES = {
    "number": [0, -1, 100_000, 4_999_999, 2**53 - 1, 10**309, 10**4299, 1e308],
    "numeral": NUMERALS[:7],
    "time": TIMES[:6],
}


def parsed(data):
    """The object or array that `data` is, or None."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def dumped(value, layout=LAYOUTS[0], **options):
    text = json.dumps(value, **layout, **options)
    return text.encode(errors="backslashreplace")


def places(value, path=()):
    """The path and the value of everything within `value`, itself first."""
    yield path, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def mutated(data, rng):
    if (value := parsed(data)) is not None:
        return _of_json(data, value, rng)
    lines = data.splitlines(keepends=True)
    if lines and all(map(parsed, lines)):
        at = rng.randrange(len(lines))
        lines[at] = mutated(lines[at], rng) if rng.random() < 0.9 else _several(lines[at], rng)
        return b"".join(lines)
    return _of_binary(data, rng) if b"\0" in data or not data.strip() else _of_text(data, rng)


def swept(data, seen):
    """Each number, numeral and time at each of its extremes, which chance would rarely all reach.

    Gives the span and its new bytes, for fields that are not yet in `seen`.
    """
    for found in _FIELD.finditer(data):
        if (field := (found["name"], found.lastgroup)) not in seen:
            seen.add(field)
            yield from (
                (found.span(found.lastgroup), str(new).encode()) for new in _EXTREMES[found.lastgroup]
            )


def _of_json(data, value, rng):
    body = data.rstrip()
    layout = next((layout for layout in LAYOUTS if dumped(value, layout) == body), LAYOUTS[0])
    ordered = dumped(value, sort_keys=True) == dumped(value)
    box = [value]
    for _ in range(rng.choice([1, 1, 1, 2])):
        _change(box, rng)
    changed = dumped(box[0], layout, sort_keys=ordered) + data[len(body) :]
    return changed.replace(dumped(MARK), rng.choice(SPELT).encode(), 2)


def _change(box, rng):
    found = list(places(box[0], (0,)))
    numbers = [place for place in found if type(place[1]) in (int, float)]
    (*parents, key), old = rng.choice(numbers if numbers and rng.random() < 0.25 else found)
    holder, roll = box, rng.random()
    for step in parents:
        holder = holder[step]
    if roll < 0.12 and parents:
        del holder[key]
    elif roll < 0.24:
        holder[key] = json.loads(dumped(rng.choice(OTHERS)))
    elif roll < 0.32:
        holder[key] = MARK
    elif roll < 0.38:
        alike = [other for _, other in found if type(other) is type(old)]
        holder[key] = json.loads(dumped(rng.choice(alike)))
    elif roll < 0.44 and (twins := [path for path, _ in numbers if path[-1] == key]):
        # Sums and products overflow only if every term is large.
        _set_all(box, twins, rng.choice(NUMBERS))
    else:
        holder[key] = _extreme(old, rng)


def _set_all(box, paths, value):
    for *parents, key in paths:
        holder = box
        for step in parents:
            holder = holder[step]
        holder[key] = value


def _extreme(old, rng):
    """A value of the same type, which the decoder may well let through."""
    if isinstance(old, bool):
        return not old
    if isinstance(old, int | float):
        return rng.choice(rng.choice([COUNTS, NUMBERS]))
    if isinstance(old, str):
        if parsed(old) is not None:
            return mutated(old.encode(errors="replace"), rng).decode()
        return _text_for(old, rng)
    if isinstance(old, list) and old:
        return rng.choice([[], old[::-1], old + old[-1:], _grown(old[0], rng)])
    if isinstance(old, dict) and old:
        key = rng.choice(list(old))
        renamed = {_text_for(key, rng) if name == key else name: item for name, item in old.items()}
        return rng.choice([{}, renamed, old | {f"k{n}": v for n, v in enumerate(_grown(old[key], rng))}])
    return rng.choice([rng.choice(NUMBERS), _text_for("", rng), [MARK], {"a": MARK}])


def _grown(item, rng):
    """Many of `item`. Names are made to differ, or the first check would be the only one."""
    count = min(rng.choice([3, 300, 20_000]), MAX_BYTES // len(dumped(item)))
    if isinstance(item, str):
        return [f"{item}{n}" for n in range(count)]
    if isinstance(item, dict) and (key := next((k for k in ("id", "name", "path") if k in item), None)):
        return [json.loads(dumped(item)) | {key: f"{item[key]}{n}"} for n in range(count)]
    return json.loads(dumped([item] * count))


def _text_for(old, rng):
    if rng.random() < 0.7:
        if re.match(r"\d{4}-\d\d-\d\d", old):
            return rng.choice(TIMES)
        if re.fullmatch(r"-?[0-9.]{1,30}", old) and rng.random() < 0.8:
            return rng.choice(NUMERALS)
    long = rng.choice(REPEATED) * rng.choice([250, 1000, 100_000])
    numbered = re.sub("[0-9]+", rng.choice(NUMERALS), old, count=1)
    return rng.choice([rng.choice(TEXTS), rng.choice(TEXTS), long, old + long + "!", numbered])


def _several(line, rng):
    return line * min(rng.choice([0, 2, 20_000]), MAX_BYTES // len(line))


def _of_text(data, rng):
    """For TOML, YAML, notes and the like: a line, a word, a quoted string or a value."""
    pattern = rng.choice([rb".*\n?", rb"[\w.+/-]+", rb"[0-9]+", rb'(?<=")[^"\n]*(?=")', rb"(?<=[=:] ).+"])
    spans = [match.span() for match in re.finditer(pattern, data) if match[0]] or [(0, len(data))]
    start, end = rng.choice(spans)
    old = data[start:end]
    text = _text_for(old.decode(errors="replace"), rng).encode(errors="surrogatepass")
    stairs = b"".join(b" " * depth + b"a:\n" for depth in range(1200))
    odd = rng.choice([*SPELT, *NUMERALS, *TIMES, *map(json.dumps, OTHERS), *map(str, COUNTS)]).encode()
    return data[:start] + rng.choice([_several(old, rng), text, text, odd, odd, odd, stairs]) + data[end:]


def _of_binary(data, rng):
    """Lengths, counts and offsets lie among the bytes that are not padding."""
    at = rng.choice([n for n, byte in enumerate(data) if byte] or [0])
    width = rng.choice([1, 2, 4, 8])
    number = rng.choice([0, 1, len(data), 256**width - 1, 256**width // 2 - 1, rng.getrandbits(64)])
    field = (number % 256**width).to_bytes(width, rng.choice(["little", "big"]))
    new = rng.choice([field, field, field, b"7" * 11, b"9" * width, b"\x80" + b"\xff" * 11, b"-1"])
    return data[:at] if rng.random() < 0.05 else data[:at] + new + data[at + len(new) :]
