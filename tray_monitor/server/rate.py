"""Bounds how often one device may ask."""

import time

REQUESTS_PER_S = 50
BURST = 200


class RateLimit:
    def __init__(self) -> None:
        self._booked_until_s: dict[str, float] = {}

    def allows(self, device: str) -> bool:
        now_s = time.monotonic()
        booked_s = max(self._booked_until_s.get(device, 0), now_s) + 1 / REQUESTS_PER_S
        if booked_s - now_s > BURST / REQUESTS_PER_S:
            return False
        self._booked_until_s[device] = booked_s
        return True
