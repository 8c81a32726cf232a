"""A dispatcher who books by keyboard alone."""

from support.browser import expect


class Typist:
    """Counts keys. Like a person, it looks at the screen before it takes what is offered."""

    def __init__(self, console, seconds_a_key=0):
        self.console, self.keys, self._delay_ms = console, 0, seconds_a_key * 1000

    def type(self, text):
        self.keys += len(text)
        self.console.page.keyboard.type(text, delay=self._delay_ms)

    def press(self, key):
        self.keys += 1
        self.console.page.keyboard.press(key, delay=self._delay_ms)

    def address(self, end, text):
        """Takes the first match."""
        expect(self.console.address(end)).to_be_focused()
        self.type(text)
        self.press("Enter")

    def book(self):
        """Returns the id of the ride."""
        expect(self.console.button("Book")).to_be_focused()
        with self.console.page.expect_response(lambda answer: answer.url.endswith("/v1/rides")) as booked:
            self.press("Enter")
        expect(self.console.field("Phone")).to_be_empty()
        expect(self.console.field("Phone")).to_be_focused()
        return booked.value.json()["rideId"]

    def book_new_caller(self, phone, name, pickup, destination):
        """From a blank form."""
        expect(self.console.field("Phone")).to_be_focused()
        for text in (phone, name):
            self.type(text)
            self.press("Enter")
        self.address("Pickup", pickup)
        self.address("Destination", destination)
        return self.book()

    def book_usual_trip(self, phone=None):
        """From a blank form, or with no phone from one that a phone system has opened."""
        if phone:
            self.type(phone)
            self.press("Enter")
        expect(self.console.page.get_by_role("toolbar").get_by_role("button").first).to_be_focused()
        self.press("Enter")
        return self.book()
