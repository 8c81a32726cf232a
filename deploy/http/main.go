// flagfall-http is a stack's HTTP address: gRPC, gRPC-Web, REST and the pages.
// docs/apps/rest.md says what it serves.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	headersTimeout = 30 * time.Second
	requestTimeout = 60 * time.Second
	// Longer than a load balancer's, so that it never sends a request on a connection that is closing.
	idleTimeout  = 15 * time.Minute
	drainTimeout = 10 * time.Second
)

func main() {
	given, err := readSettings(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "flagfall-http: %v. See flagfall-http --help.\n", err)
		os.Exit(2)
	}
	startLog()
	if err := serve(given); err != nil {
		slog.Error("cannot serve", "error", err)
		os.Exit(1)
	}
}

func serve(given *settings) error {
	stopping, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()

	api, err := newAPI(stopping, given)
	if err != nil {
		return err
	}
	callers := newCallers(given.maxConnections, given.trustedProxies)
	front, err := newFront(api, callers, given)
	if err != nil {
		return err
	}

	var servers []*http.Server
	failed := make(chan error, 3)
	open := func(address string, secured *tls.Config) error {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		server, counted := newServer(front), countingListener{listener, callers}
		server.ConnContext, server.TLSConfig = withConnection, secured
		servers = append(servers, server)
		go func() {
			if secured != nil {
				failed <- server.ServeTLS(counted, "", "")
			} else {
				failed <- server.Serve(counted)
			}
		}()
		slog.Info("listening", "address", address)
		return nil
	}
	// First, so that it is open by the time that the other says that all is well.
	if err := openPublic(stopping, given, open); err != nil {
		return err
	}
	if given.metricsListen != "" {
		private, err := net.Listen("tcp", given.metricsListen)
		if err != nil {
			return err
		}
		go func() { failed <- newServer(metricsHandler()).Serve(private) }()
	}
	if err := open(given.listen, given.serverTLS); err != nil {
		return err
	}

	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
		draining, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		for _, server := range servers {
			_ = server.Shutdown(draining) // What outlasts it ends with the process.
		}
		return nil
	}
}

func openPublic(stopping context.Context, given *settings, open func(string, *tls.Config) error) error {
	if given.domain == "" {
		return nil
	}
	if given.publicTLS != nil {
		return open(given.publicListen, given.publicTLS)
	}
	secured, start, err := given.acme.manage(given.domain, given.publicListen)
	if err != nil {
		return err
	}
	if err := open(given.publicListen, secured); err != nil {
		return err
	}
	return start(stopping)
}

func newServer(handler http.Handler) *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true) // A load balancer that ends TLS may have agreed to HTTP/2.
	return &http.Server{
		Handler:           handler,
		Protocols:         &protocols,
		ReadHeaderTimeout: headersTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    60 << 10,
		ErrorLog:          serverLog(),
		// The usual buffers are a megabyte each, which any connection could fill.
		HTTP2: &http.HTTP2Config{
			MaxReadFrameSize:              16 << 10,
			MaxReceiveBufferPerConnection: 128 << 10,
			WriteByteTimeout:              writeTimeout,
			// A fleet's own server may carry all of its drivers' streams on one connection.
			MaxConcurrentStreams: 1000,
			// A phone that has lost its signal closes nothing.
			SendPingTimeout: 30 * time.Second,
		},
	}
}
