"""Finding lines again after a formatter, and among other lines."""

import random

import pytest

from pensieve.threads.alignment import Text, align, carried


def program(chance, count, prefix="f"):
    """Each line is a list of tokens, and no two are alike."""
    names = ["price", "count", "'cents'", "rate", "42"]
    return [
        [f"{prefix}{n}_result =", f"{prefix}{n}(", *(f"{a}," for a in chance.sample(names, 3)), ")"]
        for n in range(count)
    ]


def formatted(chance, lines):
    """Return the lines wrapped, joined and requoted, each with the numbers of those it is from."""
    made = [["", set()]]
    for number, tokens in enumerate(lines):
        for at, token in enumerate(tokens):
            if chance.random() < (0.2 if at else 0.8):
                made.append([chance.choice(["", "  ", "\t"]), set()])
            made[-1][0] += chance.choice(["", " "]) + token.replace("'", chance.choice("'\""))
            made[-1][1].add(number)
    return made


@pytest.mark.parametrize("seed", range(40))
def test_lines_are_found_however_they_are_wrapped(seed):
    chance = random.Random(seed)
    own = program(chance, chance.randint(1, 12))
    above, below = (formatted(chance, program(chance, 6, prefix)) for prefix in "gh")
    middle = formatted(chance, own)
    text = Text([line for line, _ in above + middle + below])
    sought = Text([" ".join(tokens) for tokens in own])

    (match,) = align(text, sought)
    assert [at for block in match.blocks for at in block.there] == list(range(len(own)))
    for here, there in match.blocks:
        assert b"".join(text.keys[at] for at in here) == b"".join(sought.keys[at] for at in there)
        assert all(middle[text.numbers[at] - len(above)][1] & set(there) for at in here)


@pytest.mark.parametrize("seed", range(40))
def test_a_line_is_carried_only_if_it_was_there(seed):
    chance = random.Random(seed)
    old = [" ".join(tokens) for tokens in program(chance, 12)]
    fresh = [" ".join(tokens) for tokens in program(chance, 4, "g")]
    new = chance.sample(old, 8) + fresh
    chance.shuffle(new)
    expected = {at: old.index(line) for at, line in enumerate(new) if line in old}
    assert carried(new, Text(old), is_in_place=True) == expected


@pytest.mark.parametrize("seed", range(40))
def test_blocks_say_the_same_on_both_sides_among_many_repeats(seed):
    chance = random.Random(seed)
    text, sought = (Text(chance.choices(["a", "b", "ab", "", "a b a"], k=k)) for k in (30, 8))
    for match in align(text, sought):
        ends = (0, 0)
        for here, there in match.blocks:
            assert here.start >= ends[0]
            assert there.start >= ends[1]
            assert b"".join(text.keys[n] for n in here) == b"".join(sought.keys[n] for n in there)
            ends = (here.stop, there.stop)


def test_two_places_that_fit_alike_are_rivals():
    matches = align(Text(["one()", "two()", "x", "one()", "two()"]), Text(["one()", "two()"]))
    assert [each.rivals for each in matches] == [(0, 3), (0, 3)]
