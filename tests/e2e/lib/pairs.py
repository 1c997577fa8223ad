"""Rows that cover every pair of settings. A setting is (FACTOR, VALUE), and a row is a frozenset with
one for each factor."""
import itertools

CANDIDATES = 30


def pairs_in(settings):
    return {frozenset(pair) for pair in itertools.combinations(settings, 2) if pair[0][0] != pair[1][0]}


def all_pairs(factors):
    return pairs_in([(name, value) for name, values in factors.items() for value in values])


def complete(factors, part, avoided, chance):
    """A random row that holds `part` and none of the `avoided` combinations, or None."""
    if any(combination <= part for combination in avoided):
        return None
    free = [name for name in factors if name not in dict(part)]
    if not free:
        return part
    for value in chance.sample(factors[free[0]], len(factors[free[0]])):
        if row := complete(factors, part | {(free[0], value)}, avoided, chance):
            return row
    return None


def cover(factors, avoided, chance):
    """Yields rows without the `avoided` combinations, until they hold every pair that such a row can."""
    missing = all_pairs(factors)
    while missing:
        pair = chance.choice(sorted(missing, key=sorted))
        if complete(factors, pair, avoided, chance):
            rows = [complete(factors, pair, avoided, chance) for _ in range(CANDIDATES)]
            row = max(rows, key=lambda row: len(pairs_in(row) & missing))
            missing -= pairs_in(row)
            yield row
        missing.discard(pair)
