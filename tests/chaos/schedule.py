"""Which faults a seed has, and in what order."""

import random
from typing import NamedTuple

# A programme is a list of lanes, which run side by side. A lane's faults come one after another, in an order
# that the seed shuffles. Faults that need the same process share a lane.
PROGRAMMES = [
    [
        ["pause matching"],
        ["kill location-gateway", "kill ride", "kill postgres", "kill redis", "kill osrm", "pause ride"],
        ["pause trail-writer", "fill disk", "wipe redis"],
        ["cut gateway", "stall ride", "cut internal", "stall kafka", "propose busy-drivers"],
    ],
    [
        ["restart_all processes"],
        ["stall gateway", "cut postgres", "stall redis", "cut ride", "wipe redis", "propose busy-drivers"],
    ],
    [
        ["kill matching", "kill kafka", "restart postgres", "kill ride"],
        ["kill trail-writer", "pause trail-writer", "fill disk"],
        ["stall internal", "stall postgres", "cut redis", "cut kafka", "wipe redis", "propose busy-drivers"],
    ],
]
SHORT_PROGRAMME = [
    ["kill location-gateway", "kill ride", "kill postgres"],
    ["fill disk", "wipe redis"],
    ["cut postgres", "stall ride", "cut kafka", "propose busy-drivers"],
]


class Fault(NamedTuple):
    action: str  # A method of Faults.
    target: str
    replica: int
    after_s: float  # From the end of the one before.
    lasts_s: float

    @property
    def name(self):
        return f"{self.action} {self.target}"


def lanes_for(seed, short):
    chance = random.Random(f"{seed}/faults")

    def fault(name):
        action, target = name.split()
        # A stall must often outlast the services' own timeouts, of 2 to 6 s.
        longest_s = 2 if short else 8 if action == "stall" else 3
        return Fault(
            action, target, chance.randrange(2), chance.uniform(0.5, 2), chance.uniform(1, longest_s)
        )

    programme = SHORT_PROGRAMME if short else PROGRAMMES[seed % len(PROGRAMMES)]
    return [[fault(name) for name in chance.sample(lane, len(lane))] for lane in programme]
