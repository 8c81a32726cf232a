package main

import (
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/caddyserver/certmagic"
)

type settings struct {
	listen, metricsListen string
	share                 string
	ride, gateway         string
	trustedProxies        []netip.Prefix
	providerOrigins       []string
	maxConnections        int
	serverTLS, serviceTLS *tls.Config // Nil for plaintext.
	domain, publicListen  string
	publicTLS             *tls.Config // Nil if the certificates come by ACME.
	acme                  acme
}

// readSettings takes each setting from its flag, or else from its FLAGFALL_ variable.
func readSettings(arguments []string) (*settings, error) {
	var s settings
	flags := flag.NewFlagSet("flagfall-http", flag.ContinueOnError)
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8080", "Where to serve gRPC, gRPC-Web, REST, the pages and /healthz.")
	flags.StringVar(&s.metricsListen, "metrics-listen", "127.0.0.1:9901", "Where to serve /metrics. Empty for nowhere.")
	flags.StringVar(&s.ride, "ride", "ride:7400", "The ride service: HOST:PORT, several with commas, or file:PATH of such a list.")
	flags.StringVar(&s.gateway, "gateway", "location-gateway:7401", "The location gateways, in the same way.")
	flags.StringVar(&s.share, "share", "", "The folder with api.pb, openapi.json and console/, if not ../share from this program.")
	flags.IntVar(&s.maxConnections, "max-connections", 50_000, "The most connections. Twice as many requests can be open.")
	proxies := flags.String("trusted-proxies", "", "Addresses or CIDR ranges, with commas, whose X-Forwarded-For is believed.")
	certFile := flags.String("tls-cert-file", "", "This server's certificate, with its chain, as PEM. With it, only HTTPS is served.")
	keyFile := flags.String("tls-key-file", "", "The private key of tls-cert-file, as PEM.")
	endsInFront := flags.Bool("tls-ends-in-front", false, "Allows plaintext beyond loopback, since a load balancer ends TLS.")
	caFile := flags.String("ca-file", "", "The CA of the services' certificates, which turns on TLS to them.")
	serverName := flags.String("server-name", "", "The name in those certificates, if it is not the host that is called.")
	flags.StringVar(&s.domain, "domain", "", "Also serve this name, over TLS, at public-listen.")
	flags.StringVar(&s.publicListen, "public-listen", ":443", "Where to serve the domain.")
	publicCertFile := flags.String("public-cert-file", "", "The domain's certificate, with its chain, as PEM. Without it, they come by ACME.")
	publicKeyFile := flags.String("public-key-file", "", "The private key of public-cert-file, as PEM.")
	flags.StringVar(&s.acme.url, "acme-url", certmagic.LetsEncryptProductionCA, "The authority's ACME directory. Its terms are accepted.")
	flags.StringVar(&s.acme.caFile, "acme-ca-file", "", "The CA of acme-url's own certificate, if this system does not know it.")
	flags.StringVar(&s.acme.email, "acme-email", "", "Where the authority can write to you.")
	flags.StringVar(&s.acme.folder, "acme-dir", "certificates", "The folder for the ACME account and the certificates.")
	issuer := flags.String("oidc-issuer", "", "The ride service's setting of that name, so that the pages may call the provider.")
	tokenOrigin := flags.String("oidc-token-origin", "", "Where the provider's token endpoint is, if that is another host than the issuer's.")
	if err := parse(flags, arguments); err != nil {
		return nil, err
	}

	var err error
	if s.trustedProxies, err = parseRanges(*proxies); err != nil {
		return nil, err
	}
	if s.providerOrigins, err = originsOf(*issuer, *tokenOrigin); err != nil {
		return nil, err
	}
	if err = s.checkValues(); err != nil {
		return nil, err
	}
	if *certFile == "" && !*endsInFront && !isLoopback(s.listen) {
		return nil, fmt.Errorf("--listen is %q, where tokens would cross the network in plaintext. Give --tls-cert-file "+
			"and --tls-key-file, or --tls-ends-in-front if a load balancer ends TLS", s.listen)
	}
	if s.share, err = findShare(s.share); err != nil {
		return nil, err
	}
	if s.serverTLS, err = serverTLS("tls", *certFile, *keyFile, ""); err != nil {
		return nil, err
	}
	if s.publicTLS, err = serverTLS("public", *publicCertFile, *publicKeyFile, s.domain); err != nil {
		return nil, err
	}
	s.serviceTLS, err = serviceTLS(*caFile, *serverName)
	return &s, err
}

func variableOf(f *flag.Flag) string {
	return "FLAGFALL_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
}

func parse(flags *flag.FlagSet, arguments []string) (err error) {
	flags.SetOutput(io.Discard)
	flags.VisitAll(func(f *flag.Flag) {
		if value := os.Getenv(variableOf(f)); value != "" && f.Value.Set(value) != nil {
			err = fmt.Errorf("%s cannot be %q", variableOf(f), value)
		}
	})
	if err == nil {
		err = flags.Parse(arguments)
	}
	if errors.Is(err, flag.ErrHelp) {
		printUsage(flags)
	}
	if err == nil && flags.NArg() > 0 {
		return fmt.Errorf("%q is not a flag", flags.Arg(0))
	}
	return err
}

func printUsage(flags *flag.FlagSet) {
	fmt.Print("usage: flagfall-http [flags]\n\nServes gRPC, gRPC-Web, REST and the pages.\n\n")
	flags.VisitAll(func(f *flag.Flag) {
		kind, _ := flag.UnquoteUsage(f)
		kind = map[string]string{"string": "text", "int": "number", "": "true | false"}[kind]
		if strings.HasSuffix(f.Name, "-file") {
			kind = "path"
		}
		if f.DefValue != "" {
			kind += "; default " + f.DefValue
		}
		fmt.Printf("  --%s, %s  (%s)\n      %s\n", f.Name, variableOf(f), kind, f.Usage)
	})
}

func (s *settings) checkValues() error {
	const fewestConnections = 100
	switch {
	case !isHostAndPort(s.listen):
		return fmt.Errorf("--listen is %q, but must be HOST:PORT", s.listen)
	case s.metricsListen != "" && !isHostAndPort(s.metricsListen):
		return fmt.Errorf("--metrics-listen is %q, but must be HOST:PORT", s.metricsListen)
	case !isHostAndPort(s.publicListen):
		return fmt.Errorf("--public-listen is %q, but must be HOST:PORT or :PORT", s.publicListen)
	case s.maxConnections < fewestConnections:
		return fmt.Errorf("--max-connections must be at least %d", fewestConnections)
	}
	if _, err := listed(s.ride); err != nil {
		return fmt.Errorf("--ride: %w", err)
	}
	if _, err := listed(s.gateway); err != nil {
		return fmt.Errorf("--gateway: %w", err)
	}
	return nil
}

func isHostAndPort(text string) bool {
	_, port, err := net.SplitHostPort(text)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

func isLoopback(hostAndPort string) bool {
	host, _, _ := net.SplitHostPort(hostAndPort)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func parseRanges(list string) (ranges []netip.Prefix, err error) {
	for _, text := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		prefix, err := netip.ParsePrefix(text)
		if address, notAddress := netip.ParseAddr(text); notAddress == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxies has %q, which is not an address or a CIDR range", text)
		}
		ranges = append(ranges, prefix)
	}
	return ranges, nil
}

func originsOf(urls ...string) (origins []string, err error) {
	pattern := regexp.MustCompile(`^(https?://[\w.-]+(:\d+)?)(/|$)`)
	for _, url := range urls {
		if found := pattern.FindStringSubmatch(url); found != nil {
			origins = append(origins, found[1])
		} else if url != "" {
			return nil, fmt.Errorf("--oidc-issuer and --oidc-token-origin must be URLs, and %q is not", url)
		}
	}
	return origins, nil
}

func findShare(folder string) (string, error) {
	if folder == "" {
		program, err := os.Executable()
		if err != nil {
			return "", fmt.Errorf("--share is needed: %w", err)
		}
		folder = filepath.Join(program, "../../share")
	}
	if _, err := os.Stat(filepath.Join(folder, descriptorsFile)); err != nil {
		return "", fmt.Errorf("%s has no %s. Give --share the share folder of a build", folder, descriptorsFile)
	}
	return folder, nil
}
