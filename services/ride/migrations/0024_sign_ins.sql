-- Staff, and people's sessions. Secrets are kept only as SHA-256.

-- One who is removed keeps a row, so that records can still name them.
CREATE TABLE staff (
    staff_id text PRIMARY KEY,
    display_name text NOT NULL DEFAULT '',
    role text NOT NULL CHECK (role IN ('dispatcher', 'operator')),
    removed boolean NOT NULL DEFAULT false
);

-- A link and the session that it becomes are one row. So its lock decides between two who redeem it, and between
-- one who redeems it and one who ends it.
CREATE TABLE sessions (
    session_id uuid PRIMARY KEY,
    role text NOT NULL CHECK (role IN ('rider', 'driver', 'dispatcher', 'operator')),
    subject text NOT NULL,
    inviter_id text NOT NULL,
    invite_time timestamptz NOT NULL DEFAULT now(),
    expire_time timestamptz NOT NULL,
    link_hash text UNIQUE, -- Until the first renewal, which shows that the secret arrived.
    redeemer_hash text,    -- Of the idempotency key that redeemed it.
    secret_hash text UNIQUE,
    start_time timestamptz,
    last_use_time timestamptz,
    device text NOT NULL DEFAULT ''
);
CREATE INDEX sessions_by_person ON sessions (subject, role);

-- Every replica and gateway keeps these in memory, for as long as a token of theirs may be in date.
CREATE TABLE ended_sessions (
    session_id uuid PRIMARY KEY,
    end_time timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- So deleting its row ends a session, whoever does it. One that had lapsed has no token left.
CREATE FUNCTION note_ended_session() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ended_sessions VALUES (OLD.session_id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER sessions_note_end AFTER DELETE ON sessions
    FOR EACH ROW WHEN (OLD.start_time IS NOT NULL AND OLD.expire_time > now())
    EXECUTE FUNCTION note_ended_session();

-- A trigger's statements see a link that was made while the change waited for the row of staff.
CREATE FUNCTION end_staff_sessions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM sessions
    WHERE subject = NEW.staff_id AND role IN ('dispatcher', 'operator') AND (NEW.removed OR role <> NEW.role)
       OR inviter_id = NEW.staff_id AND start_time IS NULL AND (NEW.removed OR NEW.role <> 'operator');
    RETURN NULL;
END $$;
CREATE TRIGGER staff_end_sessions AFTER UPDATE ON staff
    FOR EACH ROW WHEN (NEW.removed OR NEW.role <> OLD.role)
    EXECUTE FUNCTION end_staff_sessions();
