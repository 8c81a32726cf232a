package main

import (
	"context"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/time/rate"
	"google.golang.org/grpc/grpclog"
)

const timeFormat = "2006-01-02T15:04:05.000Z"

var (
	requestsTotal = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "flagfall_http_requests_total", Help: "Requests, by HTTP status."}, []string{"code"})
	refusalsTotal = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "flagfall_http_refusals_total", Help: "Errors that no service made, by reason."}, []string{"reason"})
	openConnections = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "flagfall_http_connections", Help: "Open connections."})
	shedConnections = promauto.NewCounter(prometheus.CounterOpts{
		Name: "flagfall_http_connections_shed_total", Help: "Connections closed for a limit."})
	certificateExpiry = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "flagfall_tls_certificate_expiry_seconds", Help: "When the certificate in use ends, as Unix time."},
		[]string{"setting"}) // As the services' has, which the alert selects by.
)

func metricsHandler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	return routes
}

// startLog writes lines like the services', and sends the libraries' messages the same way.
func startLog() {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, field slog.Attr) slog.Attr {
		switch field.Key {
		case slog.TimeKey:
			return slog.String("time", field.Value.Time().UTC().Format(timeFormat))
		case slog.LevelKey:
			return slog.String("level", strings.ToLower(field.Value.String()))
		case slog.MessageKey:
			field.Key = "message"
		}
		return field
	}}
	lines := &limitedLog{slog.NewJSONHandler(os.Stderr, options), rate.NewLimiter(rate.Every(time.Second), 20)}
	slog.SetDefault(slog.New(lines).With("service", "http"))
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, libraryLog{}))
}

// limitedLog drops lines past a rate, since callers can cause them.
type limitedLog struct {
	slog.Handler
	limiter *rate.Limiter
}

func (l *limitedLog) Handle(ctx context.Context, line slog.Record) error {
	if !l.limiter.Allow() {
		return nil
	}
	return l.Handler.Handle(ctx, line)
}

func (l *limitedLog) WithAttrs(fields []slog.Attr) slog.Handler {
	return &limitedLog{l.Handler.WithAttrs(fields), l.limiter}
}

type libraryLog struct{}

func (libraryLog) Write(text []byte) (int, error) {
	slog.Error("a library failed", "error", strings.TrimSpace(string(text)))
	return len(text), nil
}

// serverLog keeps net/http's own faults. Its other messages are of clients' mistakes, and name their addresses.
func serverLog() *log.Logger { return log.New(ownFaults{}, "", 0) }

type ownFaults struct{ libraryLog }

func (f ownFaults) Write(text []byte) (int, error) {
	if line := string(text); strings.Contains(line, "panic serving") || strings.Contains(line, "Accept error") {
		return f.libraryLog.Write(text)
	}
	return len(text), nil
}
