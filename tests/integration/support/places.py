import math
import random
from typing import NamedTuple

from launcher import city
from support.api import pb

EARTH_RADIUS_M = 6_371_010


class Point(NamedTuple):
    latitude: float
    longitude: float

    @classmethod
    def anywhere(cls, seed):
        """Two of these are within 20 km of each other for about one pair of seeds in 300,000."""
        chance = random.Random(seed)
        return cls(chance.uniform(-60, 60), chance.uniform(-175, 175))

    @classmethod
    def of(cls, lat_lng):
        return cls(lat_lng.latitude, lat_lng.longitude)

    def moved(self, north_m=0, east_m=0):
        parallel_radius_m = EARTH_RADIUS_M * math.cos(math.radians(self.latitude))
        return Point(
            self.latitude + math.degrees(north_m / EARTH_RADIUS_M),
            self.longitude + math.degrees(east_m / parallel_radius_m),
        )

    def distance_m(self, other):
        """To a Point or a LatLng, within a city's span."""
        east_deg = (other.longitude - self.longitude) * math.cos(math.radians(self.latitude))
        return EARTH_RADIUS_M * math.radians(math.hypot(other.latitude - self.latitude, east_deg))

    @property
    def lat_lng(self):
        return pb.LatLng(latitude=self.latitude, longitude=self.longitude)

    @property
    def place(self):
        return pb.Place(location=self.lat_lng)


def in_city(row, column):
    """A point of the generated city, which deploy/local/launcher/city.py draws."""
    return Point(*city.position(row, column))
