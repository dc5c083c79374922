"""Synthetic features in which there is something to learn."""

import numpy as np


def crowd(people=20, cameras=3, width=32, seed=0):
    """Keywords for `add_features`. Half the dimensions tell people apart, and half are noise."""
    rng = np.random.default_rng(seed)
    telling = np.arange(width) < width // 2
    looks = rng.normal(size=(people, 1, width)) * telling
    noise = rng.normal(size=(people, cameras, width)) * np.where(telling, 0.3, 1.2)
    pairs = [(person, camera) for person in range(people) for camera in range(cameras)]
    return {
        "features": (looks + noise).reshape(-1, width),
        "keys": [f"p{person:02d}c{camera}" for person, camera in pairs],
        "cameras": [f"c{camera}" for _, camera in pairs],
        "truth": [f"p{person:02d}" for person, _ in pairs],
    }
