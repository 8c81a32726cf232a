package main

// Each caller has a share of this server, so that none can have another refused.
//
// Only the services can check a token. Until one has accepted it, its bearer is a stranger, and is counted by
// address. After that the bearer is counted as the user whom the token names, and so is not refused for what others
// do at the same address, as behind a carrier's NAT. All strangers together have half of the server at most.

import (
	"container/list"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A request holds this much without counting, so ordinary ones go on while large ones are refused.
	freeBytes    = 16 << 10
	maxHeldBytes = 256 << 20
	// Calls that end with no token accepted, for each address.
	failuresPerSecond, failuresAtOnce = 20, 500
	// Calls that need no token, such as for a map's tiles. They are counted apart, so that neither kind can have the
	// other refused.
	publicPerSecond, publicAtOnce = 100, 1000
	// A token is remembered for this long after it was last accepted.
	tokenMemory      = time.Hour
	maxRemembered    = 500_000
	forgetInterval   = 10 * time.Second
	ipv6CustomerBits = 64
)

// An amount is what is in use, or the most that may be.
type amount struct{ connections, requests, bytes int }

var (
	addressLimit = amount{connections: 1_000, requests: 1_000, bytes: 32 << 20}
	userLimit    = amount{connections: 10_000, requests: 20_000, bytes: 64 << 20}

	tooManyOpen     = tooMany("too many requests are open. Try again shortly")
	tooManyBytes    = tooMany("too many large requests are open. Try again shortly")
	tooManyFailures = tooMany("too many calls from this address had no valid token. Try again shortly")
	tooManyPublic   = tooMany("this address makes too many calls that need no token. Try again shortly")
)

// An account is of one address, one user, all strangers, or everyone. Its use counts in its parent's too.
type account struct {
	parent      *account
	used, limit amount
	connections list.List     // Of *connection, the oldest first.
	failures    *rate.Limiter // Of an address.
	publicCalls *rate.Limiter // Likewise.
	accepted    time.Time     // Of a user: when any of their tokens last was.
}

func (a *account) add(more amount) {
	for ; a != nil; a = a.parent {
		a.used = amount{a.used.connections + more.connections, a.used.requests + more.requests, a.used.bytes + more.bytes}
	}
}

// take adds requests or bytes, if there is room.
func (a *account) take(more amount) bool {
	for at := a; at != nil; at = at.parent {
		if more.requests > 0 && at.used.requests+more.requests > at.limit.requests ||
			more.bytes > 0 && at.used.bytes+more.bytes > at.limit.bytes {
			return false
		}
	}
	a.add(more)
	return true
}

type digest = [sha256.Size]byte

type knownToken struct {
	user     *account
	accepted time.Time
}

type callers struct {
	sync.Mutex          // Guards every account, pass and connection.
	everyone, strangers account
	addresses           map[netip.Prefix]*account
	tokens              map[digest]knownToken
	users               map[digest]*account
	trustedProxies      []netip.Prefix
}

func newCallers(maxConnections int, trustedProxies []netip.Prefix) *callers {
	c := &callers{addresses: map[netip.Prefix]*account{}, trustedProxies: trustedProxies}
	c.tokens, c.users = map[digest]knownToken{}, map[digest]*account{}
	c.everyone.limit = amount{maxConnections, 2 * maxConnections, maxHeldBytes}
	c.strangers.limit = amount{maxConnections / 2, maxConnections, maxHeldBytes / 2}
	c.strangers.parent = &c.everyone
	go func() {
		for now := range time.Tick(forgetInterval) {
			c.forgetIdle(now)
		}
	}()
	return c
}

// within keeps one caller to a quarter of what it shares with others, however small the server.
func within(parent *account, limit amount) *account {
	limit.connections = min(limit.connections, parent.limit.connections/4)
	limit.requests = min(limit.requests, parent.limit.requests/4)
	return &account{parent: parent, limit: limit}
}

func (c *callers) accountAt(address netip.Addr) *account {
	bits := address.BitLen()
	if address.Is6() {
		bits = ipv6CustomerBits
	}
	key, _ := address.Prefix(bits)
	if c.addresses[key] == nil {
		c.addresses[key] = within(&c.strangers, addressLimit)
		c.addresses[key].failures = rate.NewLimiter(failuresPerSecond, failuresAtOnce)
		c.addresses[key].publicCalls = rate.NewLimiter(publicPerSecond, publicAtOnce)
	}
	return c.addresses[key]
}

func (c *callers) forgetIdle(now time.Time) {
	c.Lock()
	defer c.Unlock()
	for key, a := range c.addresses {
		if a.used == (amount{}) && a.failures.TokensAt(now) >= failuresAtOnce && a.publicCalls.TokensAt(now) >= publicAtOnce {
			delete(c.addresses, key)
		}
	}
	for key, known := range c.tokens {
		if now.Sub(known.accepted) > tokenMemory {
			delete(c.tokens, key)
		}
	}
	for key, a := range c.users {
		if a.used == (amount{}) && now.Sub(a.accepted) > tokenMemory {
			delete(c.users, key)
		}
	}
}

// userOf takes a token that a service has accepted. Whoever can get one token can get many, so they share an account.
func (c *callers) userOf(token string) *account {
	claims := struct{ Sub string }{token}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		text, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
		_ = json.Unmarshal(text, &claims)
	}
	key := sha256.Sum256([]byte(claims.Sub))
	user := c.users[key]
	if user == nil {
		user = within(&c.everyone, userLimit)
		if len(c.users) < maxRemembered {
			c.users[key] = user
		}
	}
	return user
}

// A pass is one open request.
type pass struct {
	callers    *callers
	account    *account
	connection *connection
	token      string
	digest     digest // Of the token.
	headBytes  int    // Held until the request ends.
	held       int    // Bytes, with the head's and the free ones.

	allowance *rate.Limiter // What a stranger's call is charged to. Nil for a file.
}

func headBytes(r *http.Request) int {
	const entryBytes = 64
	size := len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += entryBytes + len(name) + len(value)
		}
	}
	return size
}

func (c *callers) admit(r *http.Request) (*pass, *refusal) {
	p := &pass{callers: c, connection: connectionOf(r), token: bearerToken(r), headBytes: headBytes(r)}
	p.digest, p.held = sha256.Sum256([]byte(p.token)), p.headBytes
	address := c.clientAddress(p.connection.peer, r.Header.Values("x-forwarded-for"))
	c.Lock()
	defer c.Unlock()
	if p.account = c.tokens[p.digest].user; p.account == nil {
		p.account = c.accountAt(address)
	}
	if !p.account.take(amount{requests: 1, bytes: counted(p.held)}) {
		return nil, tooManyOpen
	}
	return p, nil
}

func (p *pass) isStranger() bool { return p.account.failures != nil }

func (p *pass) beginCall(isPublic bool) *refusal {
	allowance, usedUp := p.account.failures, tooManyFailures
	if isPublic {
		allowance, usedUp = p.account.publicCalls, tooManyPublic
	}
	if p.isStranger() && allowance.Tokens() < 1 {
		return usedUp
	}
	p.allowance = allowance
	return nil
}

func counted(bytes int) int { return max(bytes-freeBytes, 0) }

func (p *pass) hold(bytes int) *refusal {
	p.callers.Lock()
	defer p.callers.Unlock()
	if !p.account.take(amount{bytes: counted(p.held+bytes) - counted(p.held)}) {
		return tooManyBytes
	}
	p.held += bytes
	return nil
}

// tokenAccepted moves the request, and its connection, to the user's account. The body is no longer held.
func (p *pass) tokenAccepted() {
	c := p.callers
	c.Lock()
	defer c.Unlock()
	user, isKnown := c.tokens[p.digest].user, true
	if user == nil {
		user, isKnown = c.userOf(p.token), false
	}
	user.accepted = time.Now()
	if isKnown || len(c.tokens) < maxRemembered {
		c.tokens[p.digest] = knownToken{user, user.accepted}
	}
	p.account.add(amount{requests: -1, bytes: -counted(p.held)})
	p.account, p.held = user, p.headBytes
	user.add(amount{requests: 1, bytes: counted(p.held)})
	c.vouchFor(p.connection, user)
}

// tokenRefused makes a stranger of one whose token has expired.
func (p *pass) tokenRefused() {
	p.callers.Lock()
	defer p.callers.Unlock()
	delete(p.callers.tokens, p.digest)
}

func (p *pass) end() {
	p.callers.Lock()
	defer p.callers.Unlock()
	if p.allowance != nil && p.isStranger() {
		p.allowance.Reserve()
	}
	p.account.add(amount{requests: -1, bytes: -counted(p.held)})
}
