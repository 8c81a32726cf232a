"""An operator who takes one rider's bookings by phone."""


class Desk:
    def __init__(self, phone, cars, chance):
        self.phone, self._cars, self._chance = phone, cars, chance

    def choose_driver(self):
        """One who looks free, if any does. The matchers and the other desks want the same few."""
        states = {driver_id: car.state for driver_id, car in self._cars.items()}
        free = [name for name, state in states.items() if not (state.offer.offer_id or state.ride.ride_id)]
        return self._chance.choice(free or list(states))
