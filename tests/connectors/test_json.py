"""A line that has the keys of the one before it may take a quicker way through the decoder."""

import random

VALUES = [
    "0",
    "-0",
    "01",
    "1.",
    "1.50",
    "-",
    "1e2",
    "9" * 400,
    "null",
    "nul",
    "nullx",
    "true",
    "NaN",
    "[1]",
    '""',
]
VALUES += ['"x"', '"null"', r'"a\"b"', '"a\tb"', '"é"', '"open', " 1", "1 "]
SHAPES = ['{{"a":{},"A":{},"b":{}}}', '{{ "a": {}, "A": {}, "b": {}}}', '{{"a":{},"A":{},"b":{},}}']
SHAPES += [
    '{{"a":{},"A":{},"b":{}}}x',
    '{{"a":{},"A":{} "b":{}}}',
    '{{"a":{},"A":{},"bb":{}}}',
    '{{"a":{},"A":{}}}',
]


def test_the_line_before_makes_no_difference(weir):
    draw = random.Random(1)
    lines = [
        draw.choice(SHAPES).format(*draw.choices(VALUES[: draw.choice([2, 99])], k=3)) for _ in range(3000)
    ]
    results = []
    for name, before in [("same", '{"a":7,"A":7,"b":7}'), ("other", '{"B":7,"x":7,"a":7}')]:
        (weir.files / f"{name}.json").write_text("".join(f"{before}\n{line}\n" for line in lines))
        options = f"connector = 'file', path = '{name}.json', on_error = 'ignore'"
        weir(f"CREATE STREAM {name} (a TEXT, b JSONB) WITH ({options})")
        results.append(weir(f"SELECT * FROM {name}"))
    assert results[0] == results[1]
    assert 3300 < len(results[0]) < 5500
