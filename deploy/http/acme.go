package main

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/caddyserver/certmagic"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// It only compares dates, unless a renewal is due.
const renewalCheckInterval = 10 * time.Second

// An acme is where a domain's certificates come from, and are kept.
type acme struct{ url, caFile, email, folder string }

// manage obtains a certificate, unless it has one, and renews it. The authority checks the domain by a handshake on
// the public port (TLS-ALPN-01), so nothing need listen on port 80. Call start once that port is open.
func (a acme) manage(domain, listen string) (secured *tls.Config, start func(context.Context) error, err error) {
	host, portText, _ := net.SplitHostPort(listen)
	port, _ := strconv.Atoi(portText)
	log := acmeLog()
	issuer := certmagic.ACMEIssuer{CA: a.url, Email: a.email, Agreed: true, Logger: log,
		DisableHTTPChallenge: true, ListenHost: host, AltTLSALPNPort: port}
	if a.caFile != "" {
		if issuer.TrustedRoots, err = readAuthorities("--acme-ca-file", a.caFile); err != nil {
			return nil, nil, err
		}
	}

	var magic *certmagic.Config
	cache := certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert:   func(certmagic.Certificate) (*certmagic.Config, error) { return magic, nil },
		RenewCheckInterval: renewalCheckInterval,
		Logger:             log,
	})
	magic = certmagic.New(cache, certmagic.Config{
		Storage:            &certmagic.FileStorage{Path: a.folder},
		DefaultServerName:  domain,
		FallbackServerName: domain,
		OCSP:               certmagic.OCSPConfig{DisableStapling: true},
		Logger:             log,
	})
	magic.Issuers = []certmagic.Issuer{certmagic.NewACMEIssuer(magic, issuer)}
	start = func(ctx context.Context) error { return magic.ManageAsync(ctx, []string{domain}) }
	// net/http adds h2 and HTTP/1.1.
	return &tls.Config{GetCertificate: magic.GetCertificate, NextProtos: []string{"acme-tls/1"}}, start, nil
}

// acmeLog writes lines like the rest, and few of any one kind, since callers can cause them.
func acmeLog() *zap.Logger {
	shape := zapcore.EncoderConfig{TimeKey: "time", LevelKey: "level", MessageKey: "message",
		EncodeLevel: zapcore.LowercaseLevelEncoder, EncodeDuration: zapcore.StringDurationEncoder,
		EncodeTime: func(at time.Time, to zapcore.PrimitiveArrayEncoder) { to.AppendString(at.UTC().Format(timeFormat)) },
	}
	lines := zapcore.NewCore(zapcore.NewJSONEncoder(shape), os.Stderr, zapcore.InfoLevel)
	return zap.New(zapcore.NewSamplerWithOptions(lines, time.Minute, 5, 0)).With(zap.String("service", "http"))
}
