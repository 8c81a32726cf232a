"""A driver, who acts on what the car's screen shows."""

import asyncio
import contextlib

from chaos.phone import Refused
from chaos.record import Step
from support import pb

# What a driver does with an offer, and how often.
HABITS = {
    ("accept", "arrive", "start", "complete"): 84,
    ("accept", "arrive", "start", "linger", "complete"): 1,
    ("accept", "abandon"): 2,
    ("accept", "arrive", "abandon"): 1,
    ("accept", "arrive", "wait", "no_show"): 2,
    ("decline",): 8,
    (): 2,
}
# Those of a ride that the screen shows and that no habit is seeing through.
LEFT_TO_DO = {
    pb.RIDE_STATE_ACCEPTED: ("arrive", "start", "complete"),
    pb.RIDE_STATE_ARRIVED: ("start", "complete"),
    pb.RIDE_STATE_IN_PROGRESS: ("complete",),
}
EVENT_KINDS = {
    "accept": "accepted",
    "decline": "declined",
    "arrive": "arrived",
    "start": "started",
    "complete": "completed",
    "abandon": "abandoned",
    "no_show": "no_show",
}
PAUSES_S = {"wait": 1.1, "linger": 22}  # Past the wait for a no-show, and past a step of the trail.


class Driver:
    def __init__(self, phone, car, record, chance):
        self.id = phone.user_id
        self.ride_id = None  # From the answer to an accept until the driver's last step.
        self._phone, self._car, self._record, self._chance = phone, car, record, chance

    async def work(self, closing):
        answered, driven = set(), set()
        while True:
            await self._car.news.wait()
            self._car.news.clear()
            ride, offer = self._car.state.ride, self._car.state.offer
            if ride.ride_id and ride.ride_id not in driven:
                driven.add(ride.ride_id)
                await self._act(LEFT_TO_DO[ride.state], ride.ride_id, None, closing)
            elif offer.offer_id not in {"", self._car.missed_offer_id} and offer.offer_id not in answered:
                answered.add(offer.offer_id)
                (habit,) = self._chance.choices(list(HABITS), HABITS.values())
                if await self._act(habit, offer.ride_id, offer.offer_id, closing) and "accept" in habit:
                    driven.add(offer.ride_id)

    async def _act(self, actions, ride_id, offer_id, closing):
        """False if an action was refused, as it is when the rider has cancelled."""
        pauses_s = [self._chance.uniform(0, 0.4) for _ in actions]
        try:
            for action, pause_s in zip(actions, pauses_s, strict=True):
                await asyncio.sleep(pause_s)
                if action == "wait":
                    await asyncio.sleep(PAUSES_S[action])
                elif action == "linger":
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(closing.wait(), PAUSES_S[action])
                else:
                    await self._take_step(action, ride_id, offer_id)
        except Refused:
            return False
        finally:
            self.ride_id = None
        return True

    async def _take_step(self, action, ride_id, offer_id):
        if action in {"accept", "decline"}:
            request = {"ride_id": ride_id, "offer_id": offer_id, "action": f"OFFER_ACTION_{action.upper()}"}
            ride = (await self._phone.call("AnswerOffer", {"OFFER_CLOSED"}, **request)).ride
        else:
            request = {"ride_id": ride_id, "action": f"RIDE_ACTION_{action.upper()}"}
            ride = await self._phone.call("AdvanceRide", {"WRONG_STATE", "RIDE_NOT_FOUND"}, **request)
        self._record.steps.append(Step(ride_id, EVENT_KINDS[action], self.id))
        if ride.ride_id:
            self._record.saw(ride)
        if action == "accept":
            self.ride_id = ride_id
            self._car.ping()  # So that even the shortest ride has a trail.
