"""Synthetic features in which there is something to learn."""

from datetime import datetime, timedelta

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


def walkers(people=200, cameras=3, noise=1.3, seed=0):
    """People who are hard to tell by looks, and who pass the cameras about 40 seconds apart."""
    rng = np.random.default_rng(seed)
    looks = rng.normal(size=(people, 1, 32)) + noise * rng.normal(size=(people, cameras, 32))
    seconds = rng.uniform(0, 20 * people, (people, 1)) + rng.normal(40, 4, looks.shape[:2]).cumsum(
        1
    )
    return crowd(people, cameras) | {
        "features": looks.reshape(-1, 32),
        "times": [datetime(2026, 5, 4, 8) + timedelta(seconds=at) for at in seconds.ravel()],
    }
