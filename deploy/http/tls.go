package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"
)

const certificateCheckInterval = 2 * time.Second

// serverTLS follows the files, so that a certificate is renewed without a restart. Their settings' names
// begin with `prefix`, and the certificate has to be for `domain`, unless that is empty.
func serverTLS(prefix, certFile, keyFile, domain string) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, fmt.Errorf("--%s-cert-file and --%[1]s-key-file need each other", prefix)
	}
	var inUse atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return err
		}
		if now := time.Now(); now.Before(pair.Leaf.NotBefore) || now.After(pair.Leaf.NotAfter) {
			return errors.New("the certificate is outside its dates")
		}
		if err := pair.Leaf.VerifyHostname(domain); domain != "" && err != nil {
			return err
		}
		inUse.Store(&pair)
		certificateExpiry.WithLabelValues(prefix + "-cert-file").Set(float64(pair.Leaf.NotAfter.Unix()))
		return nil
	}
	if err := load(); err != nil {
		return nil, fmt.Errorf("--%s-cert-file and --%[1]s-key-file cannot be used: %w", prefix, err)
	}
	go func() {
		wasUsable := true
		for range time.Tick(certificateCheckInterval) {
			err := load()
			if err != nil && wasUsable {
				slog.Warn("keeping the old certificate", "error", err)
			}
			wasUsable = err == nil
		}
	}()
	return &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return inUse.Load(), nil },
	}, nil
}

// serviceTLS has no client certificate, which would lend the services' standing to any caller.
func serviceTLS(caFile, serverName string) (*tls.Config, error) {
	if caFile == "" {
		if serverName != "" {
			return nil, errors.New("--server-name needs --ca-file")
		}
		return nil, nil
	}
	authorities, err := readAuthorities("--ca-file", caFile)
	return &tls.Config{RootCAs: authorities, ServerName: serverName}, err
}

func readAuthorities(flag, file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", flag, err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s has no certificate in PEM", flag)
	}
	return authorities, nil
}
