"""Accounts for every ping that was sent, by reading Kafka back."""

from collections import defaultdict

from support.api import pb
from support.topics import Topic

SEQUENCES_PER_TRIAL = 1_000_000


def first_sequence(trial):
    """Each trial numbers its pings apart, so that one reading of the topic serves them all."""
    return trial * SEQUENCES_PER_TRIAL + 1


def count_logged(stack, partitions):
    """By trial. A ping that Kafka has twice counts once, so it cannot stand in for one that is missing."""
    seen = defaultdict(int)  # A bit for each ping of a driver in a trial.
    topic = Topic(stack, "location.pings", partitions)
    for _, record in topic.records_to_end():
        for fix in pb.PingBatch.FromString(record).fixes:
            trial, number = divmod(fix.sequence, SEQUENCES_PER_TRIAL)
            seen[trial, fix.driver_id] |= 1 << number
    topic.close()

    counts = defaultdict(int)
    for (trial, _), bits in seen.items():
        counts[trial] += bits.bit_count()
    return counts
