"""Reads training rows as JSON from standard input, and prints a random forest's trees as JSON."""

import json
import sys

request = json.load(sys.stdin)

# Imported after reading, so that a missing package is reported instead of a broken pipe.
from sklearn.ensemble import RandomForestClassifier

forest = RandomForestClassifier(
    n_estimators=request["trees"], max_depth=request["depth"], random_state=request["seed"] % 2**32
).fit(request["rows"], request["targets"])

trees = [
    {
        "left": tree.children_left.tolist(),
        "right": tree.children_right.tolist(),
        "feature": tree.feature.tolist(),
        "threshold": tree.threshold.tolist(),
        "probability": (tree.value[:, 0] @ forest.classes_ / tree.value[:, 0].sum(axis=1)).tolist(),
    }
    for tree in (estimator.tree_ for estimator in forest.estimators_)
]
json.dump(trees, sys.stdout)
