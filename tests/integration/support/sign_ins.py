"""People who sign in by a link."""

import uuid

from support.apps import Operator, User


def stranger(stack, replica=0):
    return User(stack, "", None, replica)


def secret_of(invitation):
    """Of an Invitation, or of its link."""
    return getattr(invitation, "url", invitation).strip().partition("#invite=")[2]


def invite(stack, role, subject=None, **fields):
    subject = subject or f"{role}-{uuid.uuid4().hex[:12]}"
    return stack.operator().CreateInvitation(role=role, subject=subject, **fields)


def redeem(stack, invitation, replica=0, **fields):
    """A user, whose `session` is the SessionToken."""
    session = stranger(stack).RedeemInvitation(secret=secret_of(invitation), **fields)
    user = Operator(stack, session.identity.subject, session.token, replica)
    user.session = session
    return user


def sign_in(stack, role, subject=None, **options):
    return redeem(stack, invite(stack, role, subject), **options)
