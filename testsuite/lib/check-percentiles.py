"""check-percentiles.py LIST...: compares lines of "KEY PERCENTAGE VALUE" on standard input with the percentiles
of the values that known_values has listed. Prints how many lines it has checked, and the largest error."""
import collections
import fractions
import math
import sys

values = collections.defaultdict(list)
for path in sys.argv[1:]:
    for line in open(path):
        key, value = line.split()
        values[key].append(int(value))
for of_key in values.values():
    of_key.sort()

checked, worst = 0, 0
for line in sys.stdin:
    key, percentage, reported = line.split()
    rank = max(1, math.ceil(len(values[key]) * fractions.Fraction(percentage) / 100))
    exact = values[key][rank - 1]
    error = abs(int(reported) - exact)
    if error * 128 > abs(exact):
        sys.exit(f"percentile {percentage} of key {key} is {exact}, not {reported}")
    checked, worst = checked + 1, max(worst, error / (abs(exact) or 1))
print(checked, f"{worst:.3%}")
