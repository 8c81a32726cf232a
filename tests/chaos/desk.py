"""An operator who takes one rider's bookings by phone."""


class Desk:
    def __init__(self, phone, cars, chance):
        self.phone, self._cars, self._chance = phone, cars, chance

    def choose_driver(self):
        """The busiest of a few who seem to have room. The matchers and the other desks want them too."""
        held = {
            driver_id: len(car.state.rides)
            for driver_id, car in self._cars.items()
            if not car.state.offer.offer_id and len(car.state.rides) < car.max_rides
        }
        return max(self._chance.choices(list(held or self._cars), k=8), key=lambda name: held.get(name, 0))

    def choose_reservation(self):
        """A driver, and a pickup beside their car: one who would be late loses the ride to a nearer car."""
        few = self._chance.choices(list(self._cars), k=8)
        driver_id = min(few, key=lambda name: len(self._cars[name].state.rides))
        return driver_id, self._cars[driver_id].center.place
